/* geqrf, orgqr and the thin QR. */
#include "linalg/call.h"

#include <lapacke.h>

static void expect_qr(const trial *t, dense a, dense q, dense r) {
    const factor_error error = factor_error_of(a, q, r);
    EXPECT_RATIO(t, "A - Q R", error.whole, a.rows);
    EXPECT_RATIO(t, "a column of A - Q R", error.by_column, is_thin(a) ? THIN_SIZE : a.rows);
    expect_orthonormal(t, q, a.rows);
}

/* The first k reflectors in a matrix of that many columns, with NaN wherever orgqr must not read. */
static dense only_reflectors(dense factored, int64_t columns, int64_t k) {
    const dense a = filled(factored.rows, columns, (double)NAN);
    FOR_EACH_ENTRY (i, j, a)
        if (j < k && i > j)
            AT(a, i, j) = AT(factored, i, j);
    return a;
}

static void check_reflectors(trial *t) {
    const int64_t k = smaller(t->m, t->n);
    const dense a = trial_matrix(t, GENERAL);
    const linalg_outcome got = perform_call(t, REQUEST(GEQRF, .in = {a}));
    const dense q =
        perform_call(t, REQUEST(ORGQR, .in = {only_reflectors(got.out[0], k, k), got.out[1]})).out[0];
    expect_qr(t, a, q, triangle_of(block_of(got.out[0], k, t->n), 'U', 0));
}

TEST(reflectors_factor_small_matrices) { run_trials(small_shapes, BOTH_WAYS, EVERY_KIND, check_reflectors); }
TEST(reflectors_factor_matrices_of_several_blocks) {
    run_trials(block_shapes, BOTH_WAYS, EVERY_KIND, check_reflectors);
}
TEST(reflectors_factor_thin_matrices) { run_trials(thin_shapes, BOTH_WAYS, EVERY_KIND, check_reflectors); }
TEST(reflectors_factor_very_long_matrices) {
    run_trials(very_tall_shapes, BOTH_WAYS, EVERY_KIND, check_reflectors);
}
TEST(reflectors_factor_large_matrices) { run_trials(cuda_shapes, BOTH_WAYS, EVERY_KIND, check_reflectors); }

static void expect_thin_qr(trial *t, dense a) {
    const linalg_outcome got = perform_call(t, REQUEST(THIN_QR, .in = {a}));
    const dense r = got.out[1];
    EXPECT(t, largest_entry(difference_of(r, triangle_of(r, 'U', 0))) == 0, "R is not triangular");
    for (int64_t i = 0; i < t->n; i++)
        EXPECT(t, AT(r, i, i) >= 0, "R has %g on its diagonal", AT(r, i, i));
    expect_qr(t, a, got.out[0], r);
}

static void check_thin_qr(trial *t) { expect_thin_qr(t, trial_matrix(t, GENERAL)); }

TEST(qr_factors_small_matrices) { run_trials(small_shapes, NOT_WIDE, EVERY_KIND, check_thin_qr); }
TEST(qr_factors_matrices_of_several_blocks) { run_trials(block_shapes, NOT_WIDE, EVERY_KIND, check_thin_qr); }
TEST(qr_factors_thin_matrices) { run_trials(thin_shapes, NOT_WIDE, EVERY_KIND, check_thin_qr); }
TEST(qr_factors_very_tall_matrices) { run_trials(very_tall_shapes, NOT_WIDE, EVERY_KIND, check_thin_qr); }
TEST(qr_factors_large_matrices) { run_trials(cuda_shapes, NOT_WIDE, EVERY_KIND, check_thin_qr); }

/* Methods that square the matrix break down somewhere on the way. */
static void check_rising_condition(trial *t) {
    const dense u = random_orthonormal(t, t->m, t->n), vt = random_orthonormal(t, t->n, t->n),
                s = filled(t->n, 1, 1);
    for (int digits = 1; digits <= (int)by_type(t, 17, 9); digits++) {
        for (int64_t i = 0; i < t->n; i++)
            s.at[i] = pow(10, -digits * (digits % 2 ? (double)i / (double)(t->n - 1) : i == t->n - 1));
        expect_thin_qr(t, rounded_to_type(t, product_of(times_diagonal(u, s), vt)));
    }
}

TEST(qr_of_a_thin_matrix_is_right_at_every_condition_number) {
    run_trials(SHAPES({2000, 3}, {700, 24}), NOT_WIDE, ONLY(ILL_CONDITIONED), check_rising_condition);
}

static dense lapack_q(dense reflectors, dense tau) {
    const dense q = copy_of(reflectors);
    FOR_EACH_ENTRY (i, j, q)
        AT(q, i, j) = i > j && j < tau.rows ? AT(q, i, j) : 0;
    REQUIRE(LAPACKE_dorgqr(LAPACK_COL_MAJOR, SIDES(q), (int)tau.rows, STORAGE(q), tau.at) == 0);
    return q;
}

static void check_exchange(trial *t) {
    const dense a = trial_matrix(t, GENERAL), theirs = copy_of(a), tau = filled(t->n, 1, 0);
    const linalg_outcome ours = perform_call(t, REQUEST(GEQRF, .in = {a}));
    if (ours.status == OPTGPU_OK)
        expect_qr(t, a, lapack_q(ours.out[0], ours.out[1]),
                  triangle_of(block_of(ours.out[0], t->n, t->n), 'U', 0));

    REQUIRE(LAPACKE_dgeqrf(LAPACK_COL_MAJOR, SIDES(theirs), STORAGE(theirs), tau.at) == 0);
    const int64_t counts[][2] = {
        {t->n, t->n}, {t->n, t->n / 2}, {t->n, 0}, {smaller(t->m, 2 * t->n + 9), t->n}};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        const dense reflectors = rounded_to_type(t, only_reflectors(theirs, counts[i][0], counts[i][1]));
        const dense first_taus = rounded_to_type(t, block_of(tau, counts[i][1], 1));
        const dense q = perform_call(t, REQUEST(ORGQR, .in = {reflectors, first_taus})).out[0];
        EXPECT_RATIO(t, "Q - LAPACK's", one_norm(difference_of(q, lapack_q(reflectors, first_taus))), t->m);
    }
}

TEST(reflectors_are_interchangeable_with_lapacks) {
    run_trials(SHAPES({1, 1}, {7, 4}, {33, 33}, {140, 70}, {600, 20}), NOT_WIDE,
               ONLY(UNIFORM) | ONLY(ZERO_COLUMNS), check_exchange);
}
