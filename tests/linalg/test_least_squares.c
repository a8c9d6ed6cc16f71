/* lstsq, against LAPACK's gelsd in fp64. */
#include "linalg/call.h"

#include <lapacke.h>

enum { DEFAULT_RCOND = -1 };

typedef struct {
    dense x, s; /* s only from the reference */
    int64_t rank;
} solution;

static dense with_room(dense b, int64_t n, double padding) {
    const dense roomy = filled(larger(b.rows, n), b.columns, padding);
    FOR_EACH_ENTRY (i, j, b)
        AT(roomy, i, j) = AT(b, i, j);
    return roomy;
}

static solution solve(trial *t, dense a, dense b, double rcond) {
    const dense roomy = with_room(b, t->n, (double)NAN);
    const linalg_outcome got = perform_call(t, REQUEST(LSTSQ, .in = {a, roomy}, .scalar = rcond));
    const solution found = {.x = block_of(got.out[1], t->n, b.columns), .rank = (int64_t)got.out[2].at[0]};
    FOR_EACH_ENTRY (i, j, found.x)
        AT(roomy, i, j) = AT(found.x, i, j);
    EXPECT(t, same_entries(roomy, got.out[1]), "b changed below X");
    return found;
}

static solution reference_solution(dense a, dense b, double rcond) {
    const dense destroyed = copy_of(a), x = with_room(b, a.columns, 0),
                s = filled(smaller(a.rows, a.columns), 1, 0);
    lapack_int rank = 0;
    if (s.rows > 0)
        REQUIRE(LAPACKE_dgelsd(LAPACK_COL_MAJOR, SIDES(a), (int)b.columns, STORAGE(destroyed), STORAGE(x), s.at,
                               rcond, &rank) == 0);
    return (solution){block_of(x, a.columns, b.columns), s, rank};
}

/* gelsd's own sums of so many equal terms are too rough for a reference. */
static void solve_all_ones(dense b, dense x) {
    for (int64_t j = 0; j < b.columns; j++) {
        long double sum = 0;
        for (int64_t i = 0; i < b.rows; i++)
            sum += (long double)AT(b, i, j);
        for (int64_t i = 0; i < x.rows && b.rows > 0; i++)
            AT(x, i, j) = (double)(sum / (b.rows * x.rows));
    }
}

/* Only where the rank is beyond doubt. The bound is that of first-order perturbation theory. */
static void expect_reference(const trial *t, dense a, dense b, solution got) {
    const solution wanted = reference_solution(a, b, by_type(t, 1e-11, 1e-6));
    if (t->kind == ALL_ONES)
        solve_all_ones(b, wanted.x);
    const double largest = wanted.rank ? wanted.s.at[0] : 1;
    const double condition = wanted.rank ? largest / wanted.s.at[wanted.rank - 1] : 1;
    if (condition > by_type(t, 1e8, 2e3))
        return;
    EXPECT(t, got.rank == wanted.rank, "the rank is %d, not %d", (int)got.rank, (int)wanted.rank);
    const double residual = frobenius_norm(difference_of(b, product_of(a, wanted.x)));
    const double bound =
        condition * (frobenius_norm(wanted.x) + (frobenius_norm(b) + condition * residual) / largest);
    EXPECT_RATIO(t, "X - gelsd's", relative_to(frobenius_norm(difference_of(got.x, wanted.x)), bound), 8);
}

static void check_solution(trial *t) {
    const dense given = trial_matrix(t, GENERAL);
    const int exponent = exponent_of(given);
    const dense a = times_power_of_two(given, -exponent);
    const int64_t count = 1 + draw_below(t, t->m + t->n > 2000 ? 2 : 12);
    const bool consistent = draw_below(t, 2);
    const dense wanted_b =
        consistent ? product_of(a, uniform_matrix(t, t->n, count)) : uniform_matrix(t, t->m, count);
    const dense given_b = rounded_to_type(t, times_power_of_two(wanted_b, exponent));
    const dense b = times_power_of_two(given_b, -exponent);
    const solution got = solve(t, given, given_b, DEFAULT_RCOND);

    const dense rest = difference_of(b, product_of(a, got.x));
    const double norm = frobenius_norm(a), size = frobenius_norm(b) + norm * frobenius_norm(got.x);
    if (consistent)
        EXPECT_RATIO(t, "B - A X", relative_to(frobenius_norm(rest), size), THIN_SIZE + smaller(t->m, t->n));
    EXPECT_RATIO(t, "A' (B - A X)", relative_to(frobenius_norm(product_of(transposed(rest), a)), norm * size),
                 THIN_SIZE + smaller(t->m, t->n));
    if (ONLY(t->kind) &
        (ONLY(UNIFORM) | ONLY(CONDITION_100) | ONLY(TWO_CLUSTERS) | DEFICIENT_KINDS | SCALED_KINDS))
        expect_reference(t, a, b, got);
}

TEST(least_squares_solves_small_problems) { run_trials(small_shapes, BOTH_WAYS, EVERY_KIND, check_solution); }
TEST(least_squares_solves_problems_of_several_blocks) {
    run_trials(block_shapes, BOTH_WAYS, EVERY_KIND, check_solution);
}
TEST(least_squares_solves_thin_problems) { run_trials(thin_shapes, BOTH_WAYS, EVERY_KIND, check_solution); }
TEST(least_squares_solves_very_long_problems) {
    run_trials(very_tall_shapes, BOTH_WAYS, EVERY_KIND, check_solution);
}
TEST(least_squares_solves_large_problems) { run_trials(cuda_shapes, BOTH_WAYS, EVERY_KIND, check_solution); }

TEST(least_squares_finds_the_rank_of_long_deficient_problems) {
    run_trials(SHAPES({20000, 3}, {4000, 8}), BOTH_WAYS, DEFICIENT_KINDS & ~ONLY(ALL_ONES), check_solution);
    /* Equal terms all round the same way, so that the noise in a plain sum grows with its length. */
    run_trials(SHAPES({20000, 3}, {4000, 8}), BOTH_WAYS, ONLY(ALL_ONES), check_solution);
}

#define MODEST_SHAPES SHAPES({12, 12}, {30, 14}, {70, 66}, {400, 20})

static void check_optional_parts(trial *t) {
    const dense a = trial_matrix(t, GENERAL), b = uniform_matrix(t, t->m, 70);
    const solution full = solve(t, a, b, DEFAULT_RCOND), none = solve(t, a, filled(t->m, 0, 0), DEFAULT_RCOND);
    expect_reference(t, a, b, full);
    EXPECT(t, none.rank == full.rank, "the rank is %d, not %d", (int)none.rank, (int)full.rank);
    EXPECT(t, largest_entry(solve(t, a, filled(t->m, 2, 0), DEFAULT_RCOND).x) == 0, "X is not 0 though B is");
    const linalg_outcome got = perform_call(
        t, REQUEST(LSTSQ, .in = {a, with_room(b, t->n, 0)}, .scalar = DEFAULT_RCOND, .omitted = 1 << 2));
    expect_reference(t, a, b, (solution){.x = block_of(got.out[1], t->n, b.columns), .rank = full.rank});
}

TEST(least_squares_takes_many_or_no_right_hand_sides_and_no_rank) {
    run_trials(MODEST_SHAPES, BOTH_WAYS, ONLY(CONDITION_100) | ONLY(LOW_RANK), check_optional_parts);
}

/* Scaling the columns turns the dropped directions a little, so the answers agree only roughly. */
static void check_rcond(trial *t) {
    const dense a = trial_matrix(t, GENERAL), b = uniform_matrix(t, t->m, 2);
    const double rconds[] = {0, 1e-5, 0.03, 2};
    for (int i = 0; i < COUNT_OF(rconds); i++) {
        const solution got = solve(t, a, b, rconds[i]);
        const solution wanted =
            rconds[i] < 1 ? reference_solution(a, b, rconds[i]) : (solution){.x = filled(t->n, 2, 0)};
        const double error =
            relative_to(frobenius_norm(difference_of(got.x, wanted.x)), frobenius_norm(wanted.x));
        EXPECT(t, got.rank == wanted.rank && error < 0.02, "rcond %g gives rank %d, not %d, and an error of %g",
               rconds[i], (int)got.rank, (int)wanted.rank, error);
    }
}

TEST(rcond_decides_the_rank) { run_trials(MODEST_SHAPES, BOTH_WAYS, ONLY(TWO_CLUSTERS), check_rcond); }

/* Powers of two from 1e-100 to 1e100, or 1e-15 to 1e15, in a random order. */
static dense column_units(trial *t) {
    const dense units = filled(t->n, 1, 0);
    for (int64_t j = 0; j < t->n; j++) {
        const int64_t place = draw_below(t, j + 1);
        units.at[j] = units.at[place];
        units.at[place] = exp2(round(by_type(t, 333, 50) * (2 * (double)j / (double)(t->n - 1) - 1)));
    }
    return units;
}

static void check_units(trial *t) {
    const dense a = trial_matrix(t, GENERAL), b = uniform_matrix(t, t->m, 1), units = column_units(t);
    solution got = solve(t, times_diagonal(a, units), b, DEFAULT_RCOND);
    got.x = transposed(times_diagonal(transposed(got.x), units));
    if (t->kind == CONDITION_100) {
        expect_reference(t, a, b, got);
        return;
    }
    const solution wanted = reference_solution(a, b, by_type(t, 1e-11, 1e-6));
    const double excess = frobenius_norm(product_of(a, difference_of(got.x, wanted.x))) / frobenius_norm(b);
    EXPECT(t, got.rank == wanted.rank && excess < 10 * sqrt(t->roundoff),
           "the rank is %d, not %d, and A x is off by %g of b", (int)got.rank, (int)wanted.rank, excess);
}

TEST(the_units_of_the_columns_do_not_matter_at_full_rank) {
    run_trials(SHAPES({2, 2}, {9, 3}, {30, 14}, {66, 66}, {400, 20}, {5000, 40}), NOT_WIDE, ONLY(CONDITION_100),
               check_units);
}

TEST(a_deficient_problem_in_mixed_units_keeps_the_least_residual) {
    run_trials(SHAPES({4, 3}, {12, 12}, {30, 14}, {70, 66}, {400, 20}), NOT_WIDE, DEFICIENT_KINDS, check_units);
}
