/* Where one matrix is factored, and what happens when a library or memory is missing there. */
#include "gpu/context.h"
#include "support/blas_call.h"

/* In a triangle with gaps, so that every way of copying matters. */
static void check_small_cholesky(optgpu_context *ctx, bool on_device) {
    double a[] = {4, 2, -2, 7, (double)NAN, 10, 2, 7, (double)NAN, (double)NAN, 6, 7};
    const double wanted[] = {2, 1, -1, 7, (double)NAN, 3, 1, 7, (double)NAN, (double)NAN, 2, 7};
    void *placed = placed_copy(a, sizeof a, on_device);
    REQUIRE_OK(optgpu_dpotrf(ctx, OPTGPU_COL_MAJOR, 'L', 3, placed, 4));
    REQUIRE_OK(optgpu_copy(test_context(), a, placed, sizeof a));
    for (int i = 0; i < COUNT_OF(a); i++)
        CHECK(isnan(wanted[i]) ? isnan(a[i]) : fabs(a[i] - wanted[i]) < 1e-14);
    release_arrays();
}

TEST(auto_follows_the_arrays_of_a_small_factorization) {
    skip_without_fp64();
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, "auto"));
    for (int on_device = 0; on_device < 2; on_device++) {
        check_small_cholesky(ctx, on_device);
        CHECK_CONTAINS(optgpu_context_device(ctx), on_device ? optgpu_context_device(test_context()) : "cpu");
    }
    optgpu_context_destroy(ctx);
}

TEST(the_cpu_factors_a_device_array) {
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, "cpu"));
    check_small_cholesky(ctx, true);
    CHECK_CONTAINS(optgpu_context_device(ctx), "cpu");
    optgpu_context_destroy(ctx);
}

TEST(single_results_may_be_in_device_memory) {
    const float a[] = {2, 0, 0, -4};
    float found[3] = {0}, *results = placed_copy(found, sizeof found, true), b[] = {2, 4};
    int64_t rank = 0, *placed_rank = placed_copy(&rank, sizeof rank, true);
    optgpu_context *ctx = test_context();
    REQUIRE_OK(optgpu_slange(ctx, OPTGPU_COL_MAJOR, '1', 2, 2, a, 2, results));
    REQUIRE_OK(optgpu_sgecon(ctx, OPTGPU_COL_MAJOR, '1', 2, a, 2, 4, results + 1));
    REQUIRE_OK(optgpu_sgedet(ctx, OPTGPU_COL_MAJOR, 2, a, 2, (const int64_t[]){1, 2}, results + 2, NULL, NULL));
    REQUIRE_OK(optgpu_slstsq(ctx, OPTGPU_COL_MAJOR, 2, 2, 1, a, 2, b, 2, -1, placed_rank));
    REQUIRE_OK(optgpu_copy(ctx, found, results, sizeof found));
    REQUIRE_OK(optgpu_copy(ctx, &rank, placed_rank, sizeof rank));
    CHECK(found[0] == 4 && found[1] == 0.5F && found[2] == -8 && rank == 2);
    release_arrays();
}

TEST(a_solver_without_device_memory_changes_nothing) {
    enum { N = 40 };
    if (!test_device_is_gpu())
        SKIP("it needs a GPU");
    float *a = TEST_ARRAY(float, N *N), b[N] = {1};
    int64_t pivots[N] = {0}, before = 0, after = 0;
    for (int i = 0; i < N; i++)
        a[i * (N + 1)] = 2;
    optgpu_context *ctx = test_context();
    gpu_session *gpu = optgpu_context_choose(ctx, true, OPTGPU_F32);
    const int64_t largest = gpu->pool.largest_block;
    REQUIRE_OK(optgpu_trim(ctx));
    REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_BYTES_IN_USE, &before));
    gpu->pool.largest_block = 1000;
    CHECK_FAILS(optgpu_sgesv(ctx, OPTGPU_COL_MAJOR, N, 1, a, N, pivots, b, N), OPTGPU_OUT_OF_MEMORY, "bytes");
    CHECK_FAILS(optgpu_slstsq(ctx, OPTGPU_ROW_MAJOR, N, N, 1, a, N, b, 1, -1, NULL), OPTGPU_OUT_OF_MEMORY,
                "bytes");
    gpu->pool.largest_block = largest;
    REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_BYTES_IN_USE, &after));
    CHECK(a[0] == 2 && b[0] == 1 && pivots[0] == 0 && after == before);
}

TEST(the_hybrids_stand_in_for_a_missing_cusolver) {
    static const char *const tests[] = {"linalg/lu_solves_and_inverts_systems_of_several_blocks",
                                        "linalg/cholesky_solves_systems_of_several_blocks",
                                        "linalg/qr_factors_matrices_of_several_blocks"};
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    for (int i = 0; i < COUNT_OF(tests); i++)
        check_passes_with("OPTGPU_CUSOLVER=/nowhere", tests[i]);
}

TEST(fp32_factors_stay_fp32_when_the_environment_asks_for_tf32) {
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    static const char *const tests[] = {"linalg/lu_factors_large_matrices", "linalg/qr_factors_large_matrices",
                                        "linalg/cholesky_solves_large_systems",
                                        "linalg/large_symmetric_matrices_are_diagonalised"};
    for (int i = 0; i < COUNT_OF(tests); i++)
        check_passes_with("NVIDIA_TF32_OVERRIDE=1", tests[i]);
}
