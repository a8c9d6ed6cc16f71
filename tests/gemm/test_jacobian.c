/* What is particular to the gradient and the normal equations. */
#include "core/half.h"
#include "gpu/context.h"
#include "support/blas_call.h"

TEST(the_gradient_is_divided_by_the_loss_scale) {
    static const double scales[] = {65536, 1000, 0.3};
    static const int64_t shapes[][3] = {{1, 1, 1},   {50021, 5, 1}, {4096, 32, 1},
                                        {3, 700, 1}, {203, 9, 70},  {5000, 3, 3}};
    uint64_t seed = 1;
    FOR_EACH_PAIR (types, GRADIENT) {
        for (int i = 0; i < 2 * COUNT_OF(shapes) && !is_spared(types); i++) {
            blas_call call =
                drawn_call(GRADIENT, types, shapes[i / 2][0], shapes[i / 2][1], 0, shapes[i / 2][2], &seed);
            call.layout = i % 2 ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR;
            call.loss_scale = scales[i % COUNT_OF(scales)];
            check_call(call);
        }
    }
}

/* In both layouts: one as drawn, and the other aligned and on the device. */
static void check_normal_equations(type_pair types, int64_t m, int64_t n, int64_t count, uint64_t *seed) {
    blas_call call = drawn_call(NORMAL_EQUATIONS, types, m, n, 0, count, seed);
    check_call(call);
    call.layout = call.layout == OPTGPU_ROW_MAJOR ? OPTGPU_COL_MAJOR : OPTGPU_ROW_MAJOR;
    call.beta = 0;
    check_call(all_on_device(call, call.seed % 2 ? PACKED : PADDED));
}

static void check_every_width(optgpu_type type) {
    static const int64_t heights[] = {1, 31, 256, 509, 2048, 3001};
    const type_pair types = {type, type == OPTGPU_F64 ? type : OPTGPU_F32};
    uint64_t seed = 2 + type;
    for (int64_t n = 1, turn = type; n <= 64; n++) {
        const bool near_a_multiple_of_8 = (n + 1) % 8 <= 2;
        if (test_device_compiles_slowly() ? n == 33
            : test_device_is_cuda()       ? near_a_multiple_of_8 || n < 7
                                          : n % 9 == 1)
            check_normal_equations(types, heights[turn++ % COUNT_OF(heights)], n, 1, &seed);
    }
}

TEST(normal_equations_of_up_to_64_columns_are_right_in_fp32) { check_every_width(OPTGPU_F32); }

TEST(normal_equations_of_up_to_64_columns_are_right_in_fp64) {
    skip_without_fp64();
    if (test_device_compiles_slowly())
        SKIP("the device compiles slowly");
    check_every_width(OPTGPU_F64);
}

TEST(normal_equations_of_up_to_64_columns_are_right_in_short_types) {
    if (test_device_compiles_slowly())
        SKIP("the device compiles slowly");
    for (optgpu_type type = OPTGPU_F16; type <= OPTGPU_TF32; type++)
        check_every_width(type);
}

TEST(normal_equations_of_tall_wide_and_many_jacobians_are_right) {
    uint64_t seed = 10;
    FOR_EACH_PAIR (types, NORMAL_EQUATIONS) {
        if (is_spared(types))
            continue;
        check_normal_equations(types, 100000, 7, 1, &seed);
        check_normal_equations(types, 777, 65, 1, &seed);
        check_normal_equations(types, 90, 203, 1, &seed);
        check_normal_equations(types, 5000, 7, 3, &seed);
        check_normal_equations(types, 25, 7, 2100, &seed);
        check_normal_equations(types, 48, 72, 5, &seed);
    }
}

TEST(normal_equations_that_fill_a_large_gpu_are_right) {
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    uint64_t seed = 11;
    FOR_EACH_PAIR (types, NORMAL_EQUATIONS) {
        check_normal_equations(types, 120, 1101, 1, &seed);
        check_normal_equations(types, 100000, 32, 1, &seed);
        check_normal_equations(types, 30001, 63, 1, &seed);
        check_normal_equations(types, 4000, 200, 1, &seed);
    }
}

TEST(normal_equations_are_right_without_tensor_cores) {
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    device_description *device = &optgpu_context_choose(test_context(), true, OPTGPU_F32)->description;
    const device_description real_device = *device;
    device->has_fast_fp64_tensor_cores = false;
    device->matrix_tiles[OPTGPU_BF16].k = 0;
    uint64_t seed = 14;
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F16; type++) {
        const type_pair types = {type, type == OPTGPU_F64 ? type : OPTGPU_F32};
        check_normal_equations(types, 3001, 7, 1, &seed);
        check_normal_equations(types, 509, 33, 3, &seed);
    }
    *device = real_device;
}

TEST(the_gradient_and_the_cost_are_optional) {
    uint64_t seed = 12;
    FOR_EACH_PAIR (types, NORMAL_EQUATIONS) {
        for (int choice = 0; choice < 16 && !is_spared(types); choice++) {
            blas_call call =
                drawn_call(NORMAL_EQUATIONS, types, 130, choice & 4 ? 65 : 7, 0, choice & 8 ? 3 : 1, &seed);
            call.gradient.absent = choice % 4 != 1;
            call.cost.absent = choice % 4 != 2;
            call.b.absent = choice % 4 == 3;
            check_call(call);
        }
    }
}

TEST(beta_one_accumulates_over_blocks_of_rows) {
    static const int64_t heights[] = {0, 129, 1, 0, 64, 206};
    uint64_t seed = 13;
    for (blas_routine routine = GRADIENT; routine <= NORMAL_EQUATIONS; routine++) {
        FOR_EACH_PAIR (types, routine) {
            for (int choice = 0; choice < 4 && !is_spared(types); choice++) {
                blas_call whole =
                    drawn_call(routine, types, 400, choice & 1 ? 65 : 7, 0, choice & 2 ? 3 : 1, &seed);
                whole.beta = 0;
                call_prepare(&whole);
                blas_call block = whole;
                const int64_t bytes = type_bytes(types.input);
                for (int i = 0; i < COUNT_OF(heights); i++, block.beta = 1) {
                    block.m = heights[i];
                    REQUIRE_OK(call_submit(&block));
                    block.a.first =
                        (char *)block.a.first + block.m * bytes * (block.a.by_rows ? 1 : block.a.ld);
                    block.b.first = (char *)block.b.first + block.m * bytes;
                }
                call_verify(&whole);
            }
        }
    }
}

TEST(the_results_of_an_item_may_share_one_record_in_device_memory) {
    const float j[] = {1, 2, 3, 4, 5, 6}, r[] = {1, 0, -1, 2, 2, 2};
    const float wanted[] = {14, 32, 32, 77, -2, -2, 14, 32, 32, 77, 12, 30};
    const char *const devices[] = {"cpu", optgpu_context_device(test_context())};
    for (int i = 0; i < COUNT_OF(devices); i++) {
        optgpu_context *ctx = NULL;
        float got[COUNT_OF(wanted)] = {0}, *records = placed_copy(got, sizeof got, true);
        REQUIRE_OK(optgpu_context_create(&ctx, devices[i]));
        REQUIRE_OK(optgpu_normal_equations_strided_batched(ctx, OPTGPU_F32, OPTGPU_COL_MAJOR, 3, 2, j, 3, 0, r,
                                                           3, 0, records, 2, 6, records + 4, 6, NULL, 2));
        REQUIRE_OK(optgpu_copy(ctx, got, records, sizeof got));
        for (int at = 0; at < COUNT_OF(wanted); at++)
            CHECK_EQUAL(got[at], wanted[at]);
        optgpu_context_destroy(ctx);
        release_arrays();
    }
}

TEST(a_million_16_bit_terms_of_one_sign_keep_four_digits) {
    if (test_device_compiles_slowly())
        SKIP("the device compiles slowly");
    const int64_t m = 1000000, n = 9;
    uint16_t *j = TEST_ARRAY(uint16_t, m * n);
    for (optgpu_type type = OPTGPU_F16; type <= OPTGPU_BF16; type++) {
        const double value = 0.69921875;
        float jtj[9 * 9], gradient[9], cost = 0;
        for (int64_t i = 0; i < m * n; i++)
            j[i] = type == OPTGPU_F16 ? narrow_f16((float)value) : narrow_bf16((float)value);
        REQUIRE_OK(optgpu_normal_equations(test_context(), type, OPTGPU_COL_MAJOR, m, n, j, m, j, 0, jtj, n,
                                           gradient, &cost));
        const float results[] = {jtj[0], jtj[n - 1], gradient[n - 1], cost};
        for (int i = 0; i < COUNT_OF(results); i++)
            CHECK_CLOSE((double)results[i], value * value * (double)m, 1e-4);
    }
}

/* One running sum in fp32 would be 0.25% off. */
TEST(a_million_fp32_terms_of_one_sign_keep_four_digits) {
    const int64_t m = 1000000;
    float *j = TEST_ARRAY(float, 2 * m), *r = TEST_ARRAY(float, m);
    for (int64_t i = 0; i < m; i++) {
        j[i] = j[m + i] = 1;
        r[i] = 0.7F;
    }
    for (optgpu_layout layout = OPTGPU_ROW_MAJOR; layout <= OPTGPU_COL_MAJOR; layout++) {
        const int64_t ld = layout == OPTGPU_ROW_MAJOR ? 2 : m;
        float alone[2], with_jtj[2], jtj[4];
        REQUIRE_OK(optgpu_gradient(test_context(), OPTGPU_F32, layout, m, 2, j, ld, r, 1, 0, alone));
        REQUIRE_OK(optgpu_normal_equations(test_context(), OPTGPU_F32, layout, m, 2, j, ld, r, 0, jtj, 2,
                                           with_jtj, NULL));
        CHECK_CLOSE((double)alone[1], 0.7 * (double)m, 1e-4);
        CHECK_CLOSE((double)with_jtj[1], 0.7 * (double)m, 1e-4);
    }
}
