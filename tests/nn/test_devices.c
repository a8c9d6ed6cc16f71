/* What depends on the device: the capability query, small memories and missing libraries. */
#include "core/types.h"
#include "support/blas_call.h"

static optgpu_support support_of(const char *device, optgpu_operation operation, optgpu_type type) {
    optgpu_support support = OPTGPU_SUPPORT_NONE;
    REQUIRE_OK(optgpu_device_get_support(device, operation, type, &support));
    return support;
}

/* Empty work is enough to have the type checked. */
static optgpu_status call_without_work(optgpu_operation operation, optgpu_type type) {
    optgpu_context *ctx = test_context();
    const optgpu_layout layout = OPTGPU_COL_MAJOR;
    const optgpu_transpose no = OPTGPU_NO_TRANS;
    switch (operation) {
    case OPTGPU_OP_GEMM:
        return optgpu_gemm(ctx, type, sum_type(type), layout, no, no, 0, 0, 0, 1, NULL, 1, NULL, 1, 0, NULL, 1);
    case OPTGPU_OP_GEMM_PACKED:
        return optgpu_gemm_packed(ctx, type, layout, no, no, 0, 0, 0, 1, NULL, 8, NULL, 8, 0, NULL, 1);
    case OPTGPU_OP_GEMM_SPARSE:
        return optgpu_sparse_check(ctx, type, layout, 0, 0, NULL, 1);
    case OPTGPU_OP_LAYER_NORM:
        return optgpu_layer_norm(ctx, type, 0, 1, NULL, 1, NULL, NULL, 0, NULL, 1);
    case OPTGPU_OP_ATTENTION:
        return optgpu_attention(ctx, type, OPTGPU_HEADS_OUTER, OPTGPU_MASK_NONE, 0, 1, 1, 1, 1, 1, NULL, NULL,
                                NULL, NULL);
    default:
        return optgpu_conv2d(ctx, type, 0, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1, 1, NULL, NULL, NULL, NULL);
    }
}

TEST(an_operation_takes_exactly_the_types_that_the_query_supports) {
    const char *device = optgpu_context_device(test_context());
    for (optgpu_operation operation = OPTGPU_OP_GEMM; operation <= OPTGPU_OP_CONV2D; operation++) {
        for (optgpu_type type = test_device_has_fp64() ? OPTGPU_F64 : OPTGPU_F32; type <= OPTGPU_BIPOLAR;
             type++) {
            const bool is_taken = call_without_work(operation, type) == OPTGPU_OK;
            CHECK_EQUAL(support_of(device, operation, type) != OPTGPU_SUPPORT_NONE, is_taken);
            CHECK_EQUAL(support_of("cpu", operation, type),
                        is_taken ? OPTGPU_SUPPORT_ORDINARY_UNITS : OPTGPU_SUPPORT_NONE);
        }
    }
    optgpu_support support;
    CHECK_FAILS(optgpu_device_get_support(device, (optgpu_operation)6, OPTGPU_F32, &support),
                OPTGPU_INVALID_ARGUMENT, "operation is 6");
    CHECK_FAILS(optgpu_device_get_support(device, OPTGPU_OP_GEMM, (optgpu_type)10, &support),
                OPTGPU_INVALID_ARGUMENT, "type is 10");
}

TEST(the_query_follows_the_devices_matrix_units) {
    const char *device = optgpu_context_device(test_context());
    int64_t m = 0, n = 0, k = 0;
    REQUIRE_OK(optgpu_device_get_matrix_tile(device, OPTGPU_BF16, &m, &n, &k));
    const optgpu_support best = k > 0 ? OPTGPU_SUPPORT_MATRIX_UNITS : OPTGPU_SUPPORT_ORDINARY_UNITS;
    CHECK_EQUAL(support_of(device, OPTGPU_OP_GEMM, OPTGPU_BF16), best);
    CHECK_EQUAL(support_of(device, OPTGPU_OP_ATTENTION, OPTGPU_BF16), best);
    CHECK_EQUAL(support_of(device, OPTGPU_OP_CONV2D, OPTGPU_BF16), best);
    CHECK_EQUAL(support_of(device, OPTGPU_OP_GEMM_SPARSE, OPTGPU_BF16),
                test_device_is_cuda() ? best : OPTGPU_SUPPORT_ORDINARY_UNITS);
    CHECK_EQUAL(support_of(device, OPTGPU_OP_LAYER_NORM, OPTGPU_BF16), OPTGPU_SUPPORT_ORDINARY_UNITS);
    for (optgpu_operation operation = OPTGPU_OP_GEMM_SPARSE; operation <= OPTGPU_OP_CONV2D; operation++)
        CHECK_EQUAL(support_of(device, operation, OPTGPU_F32), OPTGPU_SUPPORT_ORDINARY_UNITS);
    REQUIRE_OK(optgpu_device_get_matrix_tile(device, OPTGPU_I4, &m, &n, &k));
    CHECK_EQUAL(support_of(device, OPTGPU_OP_GEMM_PACKED, OPTGPU_I4),
                k > 0 ? OPTGPU_SUPPORT_MATRIX_UNITS : OPTGPU_SUPPORT_ORDINARY_UNITS);
}

TEST(host_arrays_and_workspaces_may_exceed_the_largest_allocation) {
    if (!is_on_test_driver() || !test_device_is_gpu())
        SKIP("it needs the test driver; use make test-level-zero");
    check_passes_with("ZE_TEST_LARGEST_ALLOCATION=100000", "nn/many_host_rows_are_normalized");
    check_passes_with("ZE_TEST_LARGEST_ALLOCATION=100000", "nn/attention_of_many_host_heads_is_right");
    check_passes_with("ZE_TEST_LARGEST_ALLOCATION=100000", "nn/convolution_of_many_host_images_is_right");
}

TEST(the_layers_work_without_cublas) {
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    check_passes_with("OPTGPU_CUBLAS=/nowhere", "nn/attention_carries_its_softmax_across_blocks_of_keys");
    check_passes_with("OPTGPU_CUBLAS=/nowhere", "nn/convolution_cuts_many_taps_and_many_filters_into_blocks");
}

TEST(a_cpu_context_takes_the_arrays_of_a_gpu) {
    skip_without_gpu();
    optgpu_context *cpu = NULL;
    REQUIRE_OK(optgpu_context_create(&cpu, "cpu"));
    float rows[2][3] = {{1, 3, 9}, {8, 4, 9}};
    void *x = placed_copy(rows, sizeof rows, true);
    REQUIRE_OK(optgpu_layer_norm(cpu, OPTGPU_F32, 2, 2, x, 3, NULL, NULL, 0, x, 3));
    REQUIRE_OK(optgpu_copy(cpu, rows, x, sizeof rows));
    CHECK(rows[0][0] == -1 && rows[0][1] == 1 && rows[0][2] == 9 && rows[1][0] == 1 && rows[1][1] == -1);
    optgpu_context_destroy(cpu);
    release_arrays();
}

TEST(a_fitting_program_links_none_of_the_tensor_kernels) {
    const char *program = test_format("%s/examples/optim/first_fit", build_folder());
    const char *theirs = "optgpu_(layer_norm|attention|conv2d|sparse_|unpack_|run_composed)|nn/kernel|mma\\.sp";
    CHECK(system(test_format("grep -aq 'optim/kernel' '%s'", program)) == 0);
    CHECK(system(test_format("grep -aqE '%s' '%s'", theirs, program)) != 0);
}
