/* Data that is not finite, singular or indefinite, and results that overflow. */
#include "linalg/sound_request.h"

/* Moves an entry of `a` to where the routine reads, or returns false. */
static bool move_to_what_is_read(const linalg_request *request, int64_t *i, int64_t *j) {
    const int64_t row = *i;
    if (strchr(request->letters, 'U')) {
        *i = *j;
        *j = row;
    }
    if (request->routine == GEDET)
        *j = *i;
    if (request->routine == ORGQR)
        *i = larger(*i, *j + 1);
    return *i < request->in[0].rows;
}

static void expect_found(trial *t, const linalg_request *request, int array) {
    const double values[] = {(double)NAN, (double)INFINITY, -(double)INFINITY};
    const dense x = request->in[array];
    const int64_t rows = smaller(x.rows, t->m), first_value = draw_below(t, COUNT_OF(values));
    const int64_t places[][2] = {{0, 0}, {rows / 2, x.columns / 3}, {rows - 1, x.columns - 1}, {rows - 1, 0}};
    for (int place = 0; place < COUNT_OF(places); place++) {
        int64_t i = places[place][0], j = places[place][1];
        if (array == 0 && !move_to_what_is_read(request, &i, &j))
            continue;
        const double kept = AT(x, i, j);
        AT(x, i, j) = values[(first_value + place) % COUNT_OF(values)];
        expect_refusal(t, attempt_call(t, *request), OPTGPU_INVALID_DATA, i);
        AT(x, i, j) = kept;
    }
}

static void check_not_finite(trial *t) {
    FOR_EACH_TAKER (routine, GEEV, t) {
        const linalg_request request = sound_request(t, routine);
        for (int array = 0; array < MOST_PARAMETERS; array++)
            if (request.in[array].at && !linalg_signatures[routine].arrays[array].holds_integers)
                expect_found(t, &request, array);
    }
}

TEST(nan_and_infinity_are_refused_with_their_row) {
    run_trials(SHAPES({1, 1}, {6, 6}, {9, 4}, {70, 70}, {130, 40}), BOTH_WAYS, ONLY(UNIFORM), check_not_finite);
}

TEST(nan_and_infinity_are_found_in_very_long_matrices) {
    run_trials(SHAPES({600, 20}, {30000, 3}), BOTH_WAYS, ONLY(UNIFORM), check_not_finite);
}

static void expect_singular_matrix(trial *t, int64_t pivot) {
    linalg_request request = sound_request(t, GESV);
    const dense a = request.in[0] = trial_matrix(t, GENERAL);
    for (int64_t i = 0; i < t->n; i++)
        AT(a, i, pivot) = AT(a, i, t->n - 1) = 0;
    expect_refusal(t, attempt_call(t, request), OPTGPU_SINGULAR, pivot);
    const linalg_outcome got = attempt_call(t, REQUEST(GETRF, .in = {a}));
    expect_status(t, &got, OPTGPU_SINGULAR, pivot);
}

static linalg_outcome with_zero_pivot(trial *t, linalg_routine routine, int64_t pivot) {
    const linalg_request request = sound_request(t, routine);
    AT(request.in[0], pivot, pivot) = AT(request.in[0], t->n - 1, t->n - 1) = 0;
    return attempt_call(t, request);
}

static void check_singular(trial *t) {
    const int64_t pivots[] = {0, t->n * 7 / 8, t->n - 1};
    for (int i = 0; i < COUNT_OF(pivots); i++) {
        expect_singular_matrix(t, pivots[i]);
        expect_refusal(t, with_zero_pivot(t, GETRS, pivots[i]), OPTGPU_SINGULAR, pivots[i]);
        expect_refusal(t, with_zero_pivot(t, GETRI, pivots[i]), OPTGPU_SINGULAR, pivots[i]);
        expect_refusal(t, with_zero_pivot(t, POTRS, pivots[i]), OPTGPU_SINGULAR, pivots[i]);
        const linalg_outcome det = with_zero_pivot(t, GEDET, pivots[i]);
        EXPECT(t,
               det.status == OPTGPU_OK && det.out[2].at[0] == 0 && det.out[3].at[0] == 0 &&
                   det.out[4].at[0] == -(double)INFINITY,
               "status %d with %g = %g exp(%g)", (int)det.status, det.out[2].at[0], det.out[3].at[0],
               det.out[4].at[0]);
        const linalg_outcome con = with_zero_pivot(t, GECON, pivots[i]);
        EXPECT(t, con.status == OPTGPU_OK && con.out[1].at[0] == 0, "status %d with %g", (int)con.status,
               con.out[1].at[0]);
    }
}

#define PIVOT_SHAPES SHAPES({1, 1}, {5, 5}, {33, 33}, {65, 65}, {300, 300})
TEST(a_singular_matrix_is_reported_with_its_first_zero_pivot) {
    run_trials(PIVOT_SHAPES, SQUARE_ONLY, ONLY(UNIFORM), check_singular);
}

static void check_indefinite(trial *t) {
    const int64_t pivots[] = {0, t->n * 7 / 8, t->n - 1};
    for (int choice = 0; choice < 2 * COUNT_OF(pivots); choice++) {
        const int64_t pivot = pivots[choice / 2];
        const linalg_request request = sound_request(t, POTRF);
        const dense a = request.in[0];
        /* A pivot of exactly 0, or one that only the elimination makes negative. */
        for (int64_t i = 0; i < t->n && choice % 2; i++)
            AT(a, i, pivot) = AT(a, pivot, i) = 0;
        if (choice % 2 == 0)
            AT(a, 0, pivot) = AT(a, pivot, 0) = pivot == 0 ? -1 : 1.25;
        expect_refusal(t, attempt_call(t, request), OPTGPU_NOT_POSITIVE_DEFINITE, pivot);
    }
}

TEST(an_indefinite_matrix_is_reported_with_its_pivot) {
    run_trials(PIVOT_SHAPES, SQUARE_ONLY, ONLY(UNIFORM), check_indefinite);
}

/* Only the last right-hand side overflows. */
static void check_solution_overflow(trial *t) {
    FOR_EACH_TAKER (routine, LSTSQ, t) {
        linalg_request request = sound_request(t, routine);
        const int64_t last = smaller(t->m, t->n) - 1;
        if (routine == GETRI) {
            AT(request.in[0], 0, 0) = AT(request.in[0], last, last) = by_type(t, 0x1p-600, 0x1p-80);
        } else if (routine == GETRS || routine == GESV || routine == POTRS || routine == LSTSQ) {
            request.in[0] = times_power_of_two(request.in[0], -20);
            AT(request.in[index_of_b(routine)], last, 2) = t->largest / 1024;
        } else {
            continue;
        }
        expect_refusal(t, attempt_call(t, request), OPTGPU_OVERFLOW, ANY_INDEX);
    }
}

#define OVERFLOW_SHAPES SHAPES({2, 2}, {9, 4}, {70, 70}, {300, 5})
TEST(a_solution_that_overflows_changes_nothing) {
    run_trials(OVERFLOW_SHAPES, BOTH_WAYS, ONLY(UNIFORM), check_solution_overflow);
}

static void check_factor_overflow(trial *t) {
    const linalg_routine routines[] = {GETRF, GESV, GEQRF, THIN_QR, GESVD, SYEV, GEEV};
    for (int i = 0; i < COUNT_OF(routines); i++) {
        if (!takes_shape(routines[i], t))
            continue;
        linalg_request request = sound_request(t, routines[i]);
        const dense a = request.in[0];
        AT(a, 0, 0) = AT(a, 0, 1) = AT(a, 1, 0) = t->largest;
        AT(a, 1, 1) = -t->largest;
        const linalg_outcome got = attempt_call(t, request);
        if (routines[i] == GESV)
            expect_refusal(t, got, OPTGPU_OVERFLOW, ANY_INDEX);
        else
            expect_status(t, &got, OPTGPU_OVERFLOW, ANY_INDEX);
    }
}

TEST(factors_that_overflow_are_reported) {
    run_trials(OVERFLOW_SHAPES, BOTH_WAYS, ONLY(UNIFORM), check_factor_overflow);
}
