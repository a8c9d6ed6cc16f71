/* Other tests of this suite, run again in a process whose environment changes the path that they take. */
#include "support/blas_call.h"

TEST(host_operands_may_exceed_the_largest_allocation) {
    if (!is_on_test_driver() || !test_device_is_gpu())
        SKIP("it needs the test driver; use make test-level-zero");
    check_passes_with("ZE_TEST_LARGEST_ALLOCATION=100000", "gemm/large_host_operands_are_right");
}

TEST(fp32_stays_fp32_when_the_environment_asks_for_tf32) {
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    check_passes_with("NVIDIA_TF32_OVERRIDE=1", "gemm/fp32_sums_keep_all_their_bits");
}

TEST(the_own_kernels_stand_in_for_a_missing_cublas) {
    static const char *const tests[] = {"gemm/every_layout_transpose_and_spacing_is_right",
                                        "gemm/products_of_many_tiles_are_right",
                                        "gemm/products_with_very_long_sums_are_right",
                                        "gemm/gemv_is_right_for_long_and_short_sides",
                                        "gemm/syrk_writes_one_triangle_at_every_size",
                                        "gemm/normal_equations_of_tall_wide_and_many_jacobians_are_right"};
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    for (int i = 0; i < COUNT_OF(tests); i++)
        check_passes_with("OPTGPU_CUBLAS=/nowhere", tests[i]);
}
