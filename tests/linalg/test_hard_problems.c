/* Problems with known answers that a small residual alone does not guarantee. */
#include "linalg/call.h"

static dense by_columns(int64_t rows, int64_t columns, const double *values) {
    return copy_of((dense){rows, columns, (double *)values});
}

static dense least_squares(dense a, dense b, double rcond, int64_t *rank) {
    const dense x = copy_of(b);
    skip_without_fp64();
    REQUIRE_OK(optgpu_dlstsq(test_context(), OPTGPU_COL_MAJOR, a.rows, a.columns, 1, a.at, a.rows, x.at, a.rows,
                             rcond, rank));
    return block_of(x, a.columns, 1);
}

TEST(a_heavily_weighted_row_does_not_blur_a_tall_fit) {
    for (int64_t m = 255; m <= 256; m++) {
        const dense a = filled(m, 2, 0);
        FOR_EACH_ENTRY (i, j, a)
            AT(a, i, j) = (i == 0 ? 1e14 : 1) * (j == 0 ? 1 : 1.7 + sin((double)i));
        const dense x = least_squares(a, product_of(a, by_columns(2, 1, (double[]){2, 3})), 0, NULL);
        CHECK_CLOSE(x.at[0], 2.0, 1e-12);
        CHECK_CLOSE(x.at[1], 3.0, 1e-12);
    }
    release_dense();
}

TEST(a_million_rows_do_not_lower_the_rank_in_fp32) {
    enum { M = 1 << 20 };
    float *a = TEST_ARRAY(float, 2 * M), *b = TEST_ARRAY(float, M);
    for (int i = 0; i < M; i++) {
        a[i] = 1;
        a[M + i] = 2015 + (float)(i % 1024) / 1024;
        b[i] = 2 * (a[M + i] - 2015);
    }
    int64_t rank = 0;
    REQUIRE_OK(optgpu_slstsq(test_context(), OPTGPU_COL_MAJOR, M, 2, 1, a, M, b, M, -1, &rank));
    CHECK_EQUAL(rank, 2);
    CHECK_CLOSE((double)b[1], 2.0, 1e-2);
}

TEST(a_nearly_dependent_column_and_its_twin_keep_the_least_residual) {
    const double u[] = {2, -2, 1, -2}, v[] = {1, 0, 2, -1}, w[] = {-1, 2, 0, -1};
    const dense a = filled(4, 4, 0), b = by_columns(4, 1, (double[]){1, 2, 3, 4});
    for (int i = 0; i < 4; i++) {
        AT(a, i, 0) = u[i] / 4096;
        AT(a, i, 1) = 4096 * (u[i] + 0x1p-30 * v[i]);
        AT(a, i, 2) = w[i] / 4096;
        AT(a, i, 3) = -AT(a, i, 1);
    }
    int64_t rank = 0;
    const dense x = least_squares(a, b, -1, &rank);
    CHECK_EQUAL(rank, 3);
    CHECK_CLOSE(frobenius_norm(difference_of(b, product_of(a, x))), 1.44115338, 1e-5);
    CHECK_CLOSE(x.at[1], -x.at[3], 1e-5);
    release_dense();
}

TEST(the_shortest_solution_leaves_a_tiny_parallel_column_almost_unused) {
    const dense x =
        least_squares(by_columns(3, 2, (double[]){1, 1, 1, 1e-20, 1e-20, 1e-20}), filled(3, 1, 1), -1, NULL);
    CHECK_CLOSE(x.at[0], 1.0, 1e-14);
    CHECK_CLOSE(x.at[1], 1e-20, 1e-14);

    /* Nor may an unrelated tiny column hide the difference between two others. */
    const dense a = by_columns(3, 3, (double[]){1, 0, 0, 0, 1e-130, 0, 1024, 0, 0});
    CHECK_CLOSE(least_squares(a, filled(3, 1, 1), -1, NULL).at[0], 1.0 / (1 + 1024 * 1024), 1e-12);
    release_dense();
}

TEST(a_column_of_zeros_never_counts_towards_the_rank) {
    int64_t rank = 0;
    const dense x = least_squares(by_columns(3, 3, (double[]){0, 1, 2, 0, 0, 0, 0, 2, 1}),
                                  by_columns(3, 1, (double[]){1, 2, 3}), 0, &rank);
    CHECK_EQUAL(rank, 2);
    CHECK(fabs(x.at[0] - 4.0 / 3) + fabs(x.at[1]) + fabs(x.at[2] - 1.0 / 3) < 1e-14);
    release_dense();
}

TEST(small_elements_survive_beside_huge_ones) {
    optgpu_context *ctx = test_context();
    float a[] = {1e25F, 0, 1e25F, 1.2345678e-25F}, b[] = {1e25F, 1.2345678e-25F};
    int64_t pivots[2];
    REQUIRE_OK(optgpu_sgesv(ctx, OPTGPU_COL_MAJOR, 2, 1, a, 2, pivots, b, 2));
    CHECK(fabsf(b[0]) + fabsf(b[1] - 1) < 1e-6F);

    const dense x = least_squares(by_columns(2, 2, (double[]){1e170, 0, 0, 1e-170}),
                                  by_columns(2, 1, (double[]){1e170, 1e-170}), -1, NULL);
    CHECK(fabs(x.at[0] - 1) + fabs(x.at[1] - 1) < 1e-14);

    double real[2], imaginary[2];
    REQUIRE_OK(optgpu_dgeev(ctx, OPTGPU_COL_MAJOR, 'N', 'N', 2, (double[]){1, 1e-200, 1e200, 1}, 2, real,
                            imaginary, NULL, 1, NULL, 1));
    CHECK_NEAR(fmax(real[0], real[1]), 2, 1e-14);
    release_dense();
}

TEST(the_condition_of_a_tiny_matrix_is_that_of_any_multiple) {
    skip_without_fp64();
    double rcond = 0;
    REQUIRE_OK(optgpu_dgecon(test_context(), OPTGPU_COL_MAJOR, '1', 2, (double[]){1e-300, 0, 0, 1e-312}, 2,
                             1e-300, &rcond));
    CHECK_CLOSE(rcond, 1e-12, 1e-6);
}

TEST(asking_for_eigenvectors_does_not_change_well_defined_eigenvalues) {
    enum { N = 5 };
    static const int plain[N][N] = {
        {-3, -2, -3, 2, 0}, {-3, -2, 0, 3, -3}, {1, -1, 1, 0, 2}, {0, 0, 0, -2, -3}, {0, 0, -3, 1, 0}};
    static const int exponents[N] = {33, 9, 34, -35, 0};
    double a[N][N], vectors[2][N][N], real[N], imaginary[N], least = 0, greatest = 0;
    skip_without_fp64();
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            a[i][j] = ldexp(plain[i][j], exponents[j] - exponents[i]);
    REQUIRE_OK(optgpu_dgeev(test_context(), OPTGPU_ROW_MAJOR, 'V', 'V', N, a[0], N, real, imaginary,
                            vectors[0][0], N, vectors[1][0], N));
    for (int i = 0; i < N; i++) {
        least = fmin(least, real[i]);
        greatest = fmax(greatest, real[i]);
    }
    CHECK_NEAR(least, -5, 1e-12);
    CHECK_NEAR(greatest, 0.8214039, 1e-7);
}
