/* getrf and what uses its factors. */
#include "linalg/call.h"

#include <lapacke.h>

static int64_t first_zero_pivot(dense lu) {
    for (int64_t i = 0; i < smaller(lu.rows, lu.columns); i++)
        if (AT(lu, i, i) == 0)
            return i;
    return -1;
}

/* Returns whether the pivots can be used. */
static bool expect_factors(const trial *t, dense a, dense lu, dense pivots) {
    const int64_t k = pivots.rows;
    a = copy_of(a);
    for (int64_t i = 0; i < k; i++) {
        if (!EXPECT(t, pivots.at[i] > (double)i && pivots.at[i] <= (double)a.rows, "ipiv[%d] is %g", (int)i,
                    pivots.at[i]))
            return false;
        for (int64_t j = 0, other = (int64_t)pivots.at[i] - 1; j < a.columns; j++) {
            const double kept = AT(a, i, j);
            AT(a, i, j) = AT(a, other, j);
            AT(a, other, j) = kept;
        }
    }
    const dense l = triangle_of(block_of(lu, a.rows, k), 'L', 0),
                u = triangle_of(block_of(lu, k, a.columns), 'U', 0);
    for (int64_t i = 0; i < k; i++)
        AT(l, i, i) = 1;
    EXPECT(t, largest_entry(l) <= 1, "L has an entry of %.17g", largest_entry(l));
    EXPECT_RATIO(t, "A - P L U", factor_error_of(a, l, u).whole, a.columns);
    return true;
}

static void check_factors(trial *t) {
    const dense a = trial_matrix(t, GENERAL);
    const linalg_outcome got = attempt_call(t, REQUEST(GETRF, .in = {a}));
    const int64_t zero = first_zero_pivot(got.out[0]);
    expect_status(t, &got, zero < 0 ? OPTGPU_OK : OPTGPU_SINGULAR, zero < 0 ? ANY_INDEX : zero);
    expect_factors(t, a, got.out[0], got.out[1]);
}

TEST(lu_factors_small_matrices) { run_trials(small_shapes, BOTH_WAYS, EVERY_KIND, check_factors); }
TEST(lu_factors_matrices_of_several_blocks) { run_trials(block_shapes, BOTH_WAYS, EVERY_KIND, check_factors); }
TEST(lu_factors_thin_matrices) { run_trials(thin_shapes, BOTH_WAYS, EVERY_KIND, check_factors); }
TEST(lu_factors_large_matrices) { run_trials(cuda_shapes, BOTH_WAYS, EVERY_KIND, check_factors); }

TEST(lu_factors_very_long_matrices) {
    run_trials(SHAPES({100000, 3}, {20000, 40}), BOTH_WAYS, EVERY_KIND, check_factors);
}

/* The estimate is judged only where the inverse has some correct digits. */
static void expect_condition(trial *t, dense a, dense lu, dense inverse) {
    for (const char *norm = "1OI"; *norm; norm++) {
        const double anorm = one_norm(*norm == 'I' ? transposed(a) : a);
        const double truth =
            t->n == 0 ? 1 : 1 / (anorm * one_norm(*norm == 'I' ? transposed(inverse) : inverse));
        const double rcond = perform_call(t, REQUEST(GECON, {*norm}, {lu}, anorm)).out[1].at[0];
        EXPECT(t,
               rcond >= 0 && rcond <= 10 * fmax(truth, t->roundoff) &&
                   (truth < t->roundoff || rcond >= truth / 10),
               "rcond is %g, not %g", rcond, truth);
    }
}

static void check_solvers(trial *t) {
    const dense a = trial_matrix(t, GENERAL), b = right_hand_sides(t, a);
    const linalg_outcome solved = attempt_call(t, REQUEST(GESV, .in = {a, [2] = b}));
    const bool nearly_singular =
        ONLY(t->kind) & (ONLY(ILL_CONDITIONED) | ONLY(HILBERT) | ONLY(VANDERMONDE) | ONLY(LOW_RANK));
    const dense lu = solved.out[0], pivots = solved.out[1];
    if ((nearly_singular && solved.status == OPTGPU_SINGULAR) ||
        !expect_status(t, &solved, OPTGPU_OK, ANY_INDEX) || !expect_factors(t, a, lu, pivots))
        return;
    /* LAPACK's ratio has no size in it, but is meant for small matrices. */
    const double size = sqrt((double)t->n) / 4;
    EXPECT_RATIO(t, "B - A X", solution_error(a, solved.out[2], b), size);
    for (const char *trans = "NTC"; *trans; trans++) {
        const dense op = *trans == 'N' ? a : transposed(a), c = right_hand_sides(t, op);
        const dense x = perform_call(t, REQUEST(GETRS, {*trans}, {lu, pivots, c})).out[2];
        EXPECT_RATIO(t, "B - op(A) X", solution_error(op, x, c), size);
    }
    const dense inverse = perform_call(t, REQUEST(GETRI, .in = {lu, pivots})).out[0];
    const dense identity = identity_matrix(t->n, t->n);
    /* A stable inverse has a small residual on one side, not on both. */
    const double left = one_norm(difference_of(identity, product_of(inverse, a)));
    const double right = one_norm(difference_of(identity, product_of(a, inverse)));
    EXPECT_RATIO(t, "I - inverse A", relative_to(fmin(left, right), one_norm(a) * one_norm(inverse)), t->n);
    if (t->kind != VANDERMONDE)
        expect_condition(t, a, lu, inverse);
}

#define SOLVABLE ((EVERY_KIND & ~DEFICIENT_KINDS) | ONLY(LOW_RANK))
TEST(lu_solves_and_inverts_small_systems) { run_trials(small_shapes, SQUARE_ONLY, SOLVABLE, check_solvers); }
TEST(lu_solves_and_inverts_systems_of_several_blocks) {
    run_trials(block_shapes, SQUARE_ONLY, SOLVABLE, check_solvers);
}
TEST(lu_solves_and_inverts_large_systems) { run_trials(cuda_shapes, SQUARE_ONLY, SOLVABLE, check_solvers); }

static void check_exchange(trial *t) {
    const dense a = trial_matrix(t, GENERAL), b = right_hand_sides(t, a), x = copy_of(b), theirs = copy_of(a);
    const linalg_outcome ours = perform_call(t, REQUEST(GETRF, .in = {a}));
    const dense pivots = ours.out[1];
    if (!expect_factors(t, a, ours.out[0], pivots))
        return;
    lapack_int *narrow = TEST_ARRAY(lapack_int, t->n);
    for (int64_t i = 0; i < t->n; i++)
        narrow[i] = (lapack_int)pivots.at[i];
    REQUIRE(LAPACKE_dgetrs(LAPACK_COL_MAJOR, 'N', SIDES(x), STORAGE(ours.out[0]), narrow, STORAGE(x)) == 0);
    EXPECT_RATIO(t, "LAPACK's solution", solution_error(a, x, b), 1);

    REQUIRE(LAPACKE_dgetrf(LAPACK_COL_MAJOR, SIDES(theirs), STORAGE(theirs), narrow) == 0);
    for (int64_t i = 0; i < t->n; i++)
        pivots.at[i] = narrow[i];
    const dense y = perform_call(t, REQUEST(GETRS, "N", {rounded_to_type(t, theirs), pivots, b})).out[2];
    EXPECT_RATIO(t, "the solution from LAPACK's factors", solution_error(a, y, b), 1);
}

TEST(lu_factors_are_interchangeable_with_lapacks) {
    run_trials(SHAPES({5, 5}, {70, 70}), SQUARE_ONLY, ONLY(UNIFORM), check_exchange);
}

/* With one full column, the two norms of the inverse differ by a factor of n / 2. */
static void check_lopsided_condition(trial *t) {
    const dense a = identity_matrix(t->n, t->n), inverse = copy_of(a);
    for (int64_t i = 1; i < t->n; i++)
        AT(inverse, i, 0) = -(AT(a, i, 0) = 0.5);
    expect_condition(t, a, a, inverse);
}

TEST(the_condition_estimate_tells_the_two_norms_apart) {
    run_trials(SHAPES({150, 150}), SQUARE_ONLY, ONLY(UNIFORM), check_lopsided_condition);
}

/* Symmetric nodes hide the inverse's largest row from LAPACK's estimator, which follows a single vector. */
static void check_symmetric_nodes(trial *t) {
    const dense a = trial_matrix(t, GENERAL);
    const linalg_outcome lu = perform_call(t, REQUEST(GETRF, .in = {a}));
    expect_condition(t, a, lu.out[0], perform_call(t, REQUEST(GETRI, .in = {lu.out[0], lu.out[1]})).out[0]);
}

TEST(the_condition_estimate_is_not_misled_by_a_vandermonde_matrix) {
    run_trials(SHAPES({5, 5}, {7, 7}, {11, 11}, {15, 15}), SQUARE_ONLY, ONLY(VANDERMONDE),
               check_symmetric_nodes);
}

/* The second differences have the determinant n + 1. Here their rows are reversed, and the two halves of the
 * columns are scaled by powers of two. */
static void expect_determinant(trial *t, int first_exponent, int second_exponent) {
    const int64_t n = t->n, exponent = n / 2 * first_exponent + (n - n / 2) * second_exponent;
    const dense a = filled(n, n, 0);
    FOR_EACH_ENTRY (i, j, a)
        AT(a, n - 1 - i, j) =
            ldexp(i == j ? 2 : -(llabs(i - j) == 1), j < n / 2 ? first_exponent : second_exponent);
    const linalg_outcome lu = perform_call(t, REQUEST(GETRF, .in = {a}));
    const double sign = n / 2 % 2 ? -1 : 1, log_abs = log((double)n + 1) + (double)exponent * log(2);
    const double det = rounded_to_type(t, filled(1, 1, ldexp(sign * (double)(n + 1), (int)exponent))).at[0];
    for (unsigned omitted = 0; omitted < 8; omitted += n < 4 ? 1 : 8) {
        const linalg_outcome got =
            perform_call(t, REQUEST(GEDET, .in = {lu.out[0], lu.out[1]}, .omitted = omitted << 2));
        if (!(omitted & 1))
            EXPECT_RATIO(t, "det", got.out[2].at[0] == det ? 0 : fabs(got.out[2].at[0] / det - 1), n * n);
        if (!(omitted & 2))
            EXPECT(t, got.out[3].at[0] == sign, "the sign is %g", got.out[3].at[0]);
        if (!(omitted & 4))
            EXPECT_RATIO(t, "log_abs", fabs(got.out[4].at[0] - log_abs), (double)(n * n) + fabs(log_abs));
    }
}

static void check_determinants(trial *t) {
    const int far = (int)by_type(t, 900, 100);
    const int exponents[][2] = {{0, 0}, {far, far}, {-far, -far}, {far, -far}, {-far, far}};
    for (int i = 0; i < COUNT_OF(exponents); i++)
        expect_determinant(t, exponents[i][0], exponents[i][1]);
}

TEST(determinants_are_right_even_beyond_the_range_of_the_type) {
    run_trials(SHAPES({0, 0}, {1, 1}, {2, 2}, {3, 3}, {16, 16}, {66, 66}, {300, 300}), SQUARE_ONLY,
               ONLY(UNIFORM), check_determinants);
}
