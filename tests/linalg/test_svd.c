/* gesvd. */
#include "linalg/call.h"

/* LAPACK measures the SVD in units of two roundoffs. */
static int64_t error_size(const trial *t) { return 2 * larger(t->m, t->n); }

/* Without the other side's vectors: the columns of A' U are orthogonal, with the lengths s. */
static void expect_one_side(const trial *t, dense a, dense u, dense s) {
    const int exponent = exponent_of(s);
    s = times_power_of_two(s, -exponent);
    const dense projected = product_of(transposed(u), times_power_of_two(a, -exponent));
    const dense squares = times_diagonal(times_diagonal(identity_matrix(s.rows, s.rows), s), s);
    EXPECT_RATIO(t, "U' A A' U - S S", factor_error_of(squares, projected, transposed(projected)).whole,
                 error_size(t));
}

static dense checked_values(trial *t, dense a, char jobu, char jobvt) {
    const int64_t k = smaller(t->m, t->n);
    const linalg_outcome got = perform_call(t, REQUEST(GESVD, {jobu, jobvt}, {a}));
    const dense s = got.out[1];
    if (got.status != OPTGPU_OK)
        return s;
    for (int64_t i = 0; i < k; i++)
        EXPECT(t, s.at[i] >= (i + 1 < k ? s.at[i + 1] : 0), "s[%d] is %g, out of order", (int)i, s.at[i]);
    const dense u = jobu == 'O' ? block_of(got.out[0], t->m, k) : got.out[2];
    const dense v = transposed(jobvt == 'O' ? block_of(got.out[0], k, t->n) : got.out[3]);
    expect_orthonormal(t, u, 2 * t->m);
    expect_orthonormal(t, v, 2 * t->n);
    if (jobu != 'N' && jobvt != 'N') {
        const dense s_vt = transposed(times_diagonal(block_of(v, t->n, k), s));
        const double error = factor_error_of(a, block_of(u, t->m, k), s_vt).whole;
        EXPECT_RATIO(t, "A - U S V'", error, is_thin(a) ? 2 * (THIN_SIZE + k) : error_size(t));
    } else if (jobu != 'N') {
        expect_one_side(t, a, block_of(u, t->m, k), s);
    } else if (jobvt != 'N') {
        expect_one_side(t, transposed(a), block_of(v, t->n, k), s);
    }
    return s;
}

static void expect_values(const trial *t, const char *what, dense got, dense wanted) {
    EXPECT_RATIO(t, what, relative_to(largest_entry(difference_of(got, wanted)), largest_entry(wanted)),
                 2 * (THIN_SIZE + got.rows));
}

static void check_svd(trial *t) {
    const char *const jobs[] = {"SS", "OS", "SO", "AA"};
    const char *job = jobs[draw_below(t, larger(t->m, t->n) <= 300 ? 4 : 3)];
    const dense a = trial_matrix(t, GENERAL), s = checked_values(t, a, job[0], job[1]);
    if (ONLY(t->kind) & KNOWN_SPECTRA)
        expect_values(t, "s - the known values", s, known_spectrum(t));
    expect_values(t, "s alone - s with vectors", checked_values(t, a, 'N', 'N'), s);
}

TEST(svd_factors_small_matrices) { run_trials(small_shapes, BOTH_WAYS, EVERY_KIND, check_svd); }
TEST(svd_factors_matrices_of_several_blocks) { run_trials(block_shapes, BOTH_WAYS, EVERY_KIND, check_svd); }
TEST(svd_factors_thin_matrices) { run_trials(thin_shapes, BOTH_WAYS, EVERY_KIND, check_svd); }
TEST(svd_factors_very_long_matrices) { run_trials(very_tall_shapes, BOTH_WAYS, EVERY_KIND, check_svd); }
TEST(svd_factors_large_matrices) { run_trials(cuda_shapes, BOTH_WAYS, EVERY_KIND, check_svd); }

static void check_jobs(trial *t) {
    const dense a = trial_matrix(t, GENERAL), s = checked_values(t, a, 'S', 'S');
    for (const char *jobu = "ASON"; *jobu; jobu++)
        for (const char *jobvt = *jobu == 'O' ? "ASN" : "ASON"; *jobvt; jobvt++)
            expect_values(t, "s - s of another job", checked_values(t, a, *jobu, *jobvt), s);
}

TEST(svd_does_every_pair_of_jobs) {
    run_trials(SHAPES({2, 0}, {1, 1}, {5, 1}, {6, 6}, {11, 7}, {50, 35}, {260, 5}), BOTH_WAYS,
               ONLY(UNIFORM) | ONLY(LOW_RANK), check_jobs);
}
