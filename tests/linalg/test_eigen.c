/* syev and geev. LAPACK measures both in units of two roundoffs. */
#include "linalg/call.h"

static void expect_values(const trial *t, const char *what, dense got, dense wanted) {
    EXPECT_RATIO(t, what, relative_to(largest_entry(difference_of(got, wanted)), largest_entry(wanted)),
                 2 * t->n);
}

static dense known_eigenvalues(const trial *t) {
    const dense s = known_spectrum(t), w = copy_of(s);
    for (int64_t i = 0; i < t->n; i++)
        w.at[i % 2 ? i / 2 : t->n - 1 - i / 2] = i % 2 ? -s.at[i] : s.at[i];
    return w;
}

static void check_symmetric(trial *t) {
    const dense a = trial_matrix(t, SYMMETRIC);
    const char *uplo = draw_below(t, 2) ? "LU" : "UL";
    const linalg_outcome got =
        perform_call(t, REQUEST(SYEV, {'V', uplo[0]}, {triangle_of(a, uplo[0], (double)NAN)}));
    const dense v = got.out[0], w = got.out[1];
    for (int64_t i = 1; i < t->n; i++)
        EXPECT(t, w.at[i - 1] <= w.at[i], "w[%d] is %g, out of order", (int)i, w.at[i]);
    EXPECT_RATIO(t, "A - V W V'", factor_error_of(a, v, transposed(times_diagonal(v, w))).whole, 2 * t->n);
    expect_orthonormal(t, v, 2 * t->n);
    if (ONLY(t->kind) & KNOWN_SPECTRA)
        expect_values(t, "w - the known values", w, known_eigenvalues(t));

    const linalg_outcome alone =
        perform_call(t, REQUEST(SYEV, {'N', uplo[1]}, {triangle_of(a, uplo[1], (double)NAN)}));
    EXPECT(t, !(alone.changed & 1), "a changed");
    expect_values(t, "w alone - w with vectors", alone.out[1], w);
}

TEST(small_symmetric_matrices_are_diagonalised) {
    run_trials(small_shapes, SQUARE_ONLY, EVERY_KIND, check_symmetric);
}
TEST(symmetric_matrices_of_several_blocks_are_diagonalised) {
    run_trials(block_shapes, SQUARE_ONLY, EVERY_KIND, check_symmetric);
}
TEST(large_symmetric_matrices_are_diagonalised) {
    run_trials(cuda_shapes, SQUARE_ONLY, EVERY_KIND, check_symmetric);
}

/* The real block-diagonal W of A V = V W. */
static dense eigenvalue_blocks(dense wr, dense wi) {
    const dense w = times_diagonal(identity_matrix(wr.rows, wr.rows), wr);
    for (int64_t j = 0; j + 1 < wr.rows; j++)
        if (wi.at[j] > 0)
            AT(w, j + 1, j) = -(AT(w, j, j + 1) = wi.at[j]);
    return w;
}

static void expect_eigenvectors(const trial *t, dense a, dense v, dense w, dense wi) {
    const int exponent = exponent_of(a);
    a = times_power_of_two(a, -exponent);
    const dense rest = difference_of(product_of(a, v), product_of(v, times_power_of_two(w, -exponent)));
    EXPECT_RATIO(t, "A V - V W", relative_to(one_norm(rest), one_norm(a) * one_norm(v)), 2 * t->n);
    for (int64_t j = 0, width; j < t->n; j += width) {
        width = wi.at[j] > 0 && j + 1 < t->n ? 2 : 1;
        EXPECT_RATIO(t, "a vector's length - 1", fabs(frobenius_norm((dense){t->n, width, &AT(v, 0, j)}) - 1),
                     2);
    }
}

static linalg_outcome checked_general(trial *t, dense a, const char *jobs) {
    const linalg_outcome got = perform_call(t, REQUEST(GEEV, {jobs[0], jobs[1]}, {a}));
    const dense wr = got.out[1], wi = got.out[2], w = eigenvalue_blocks(wr, wi);
    double trace = 0;
    for (int64_t j = 0; j < t->n; j++) {
        const int64_t other = wi.at[j] > 0 ? j + 1 : wi.at[j] < 0 ? j - 1 : j;
        EXPECT(t, other >= 0 && other < t->n && wr.at[other] == wr.at[j] && wi.at[other] == -wi.at[j],
               "eigenvalue %d has no conjugate beside it", (int)j);
        trace += AT(a, j, j) - wr.at[j];
    }
    EXPECT_RATIO(t, "the trace - the sum of wr", relative_to(fabs(trace), one_norm(a)), 2 * t->n);
    if (jobs[0] == 'V')
        expect_eigenvectors(t, transposed(a), got.out[3], transposed(w), wi);
    if (jobs[1] == 'V')
        expect_eigenvectors(t, a, got.out[4], w, wi);
    return got;
}

static const char *const general_jobs[] = {"VV", "NV", "VN", "NN"};

static void check_general(trial *t) {
    checked_general(t, trial_matrix(t, GENERAL), general_jobs[draw_below(t, 3)]);
}

#define ONE_SIDED_GRADES (ONLY(GRADED_ROWS) | ONLY(GRADED_COLUMNS))

/* The scaling with which LAPACK's geev balances a matrix spoils these vectors. */
TEST(graded_general_matrices_have_their_eigenvectors) {
    run_trials(SHAPES({3, 3}, {8, 8}, {65, 65}), SQUARE_ONLY, ONE_SIDED_GRADES, check_general);
}

TEST(small_general_matrices_have_their_eigenvectors) {
    run_trials(small_shapes, SQUARE_ONLY, EVERY_KIND & ~ONE_SIDED_GRADES, check_general);
}
TEST(general_matrices_of_several_blocks_have_their_eigenvectors) {
    run_trials(block_shapes, SQUARE_ONLY, EVERY_KIND & ~ONE_SIDED_GRADES, check_general);
}
TEST(large_general_matrices_have_their_eigenvectors) {
    run_trials(cuda_shapes, SQUARE_ONLY, ONLY(UNIFORM), check_general);
}

/* A normal matrix, so that its eigenvalues are well conditioned. One in three is real. */
static void check_known_general(trial *t) {
    const dense wr = filled(t->n, 1, 0), wi = copy_of(wr), q = random_orthonormal(t, t->n, t->n);
    for (int64_t j = 0; j < t->n; j++) {
        wr.at[j] = (double)(j - (j % 3 == 1)) / (double)t->n - 0.5;
        wi.at[j] = j % 3 == 1 ? -0.25 : j % 3 == 0 && j + 1 < t->n ? 0.25 : 0;
    }
    const dense a = rounded_to_type(t, product_of(product_of(q, eigenvalue_blocks(wr, wi)), transposed(q)));
    for (int job = 0; job < COUNT_OF(general_jobs); job++) {
        const linalg_outcome got = checked_general(t, a, general_jobs[job]);
        for (int64_t j = 0; j < t->n; j++) {
            double nearest = (double)INFINITY;
            for (int64_t i = 0; i < t->n; i++)
                nearest = fmin(nearest, hypot(got.out[1].at[i] - wr.at[j], got.out[2].at[i] - wi.at[j]));
            EXPECT_RATIO(t, "the distance to a known eigenvalue", nearest, 2 * t->n);
        }
    }
}

TEST(known_complex_eigenvalues_are_found_by_every_job) {
    run_trials(SHAPES({1, 1}, {2, 2}, {7, 7}, {65, 65}), SQUARE_ONLY, ONLY(UNIFORM), check_known_general);
}
