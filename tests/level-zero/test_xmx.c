/* The XMX kernel's numbers, with the test driver emulating its builtins. Each kernel takes PoCL seconds, so the
 * subgroup sizes share out the output types and the large tile. */
#include "level-zero/emulated_device.h"

/* Host arrays would be packed on their way, and so lose their spacing. */
static void check_on(optgpu_context *ctx, blas_call call) {
    call.ctx = ctx;
    call.on_device = EVERY_ARRAY;
    call.scattered = false;
    check_call(call);
}

static void check_every_spacing(optgpu_context *ctx, type_pair types, int64_t m, int64_t n, int64_t k) {
    uint64_t seed = (uint64_t)(m + n + k);
    for (int choice = 0; choice < 4 * SPACING_COUNT; choice++) {
        blas_call call = drawn_call(GEMM, types, m, n, k, 1, &seed);
        call.layout = OPTGPU_COL_MAJOR;
        call.transa = choice & 1 ? OPTGPU_TRANS : OPTGPU_NO_TRANS;
        call.transb = choice & 2 ? OPTGPU_TRANS : OPTGPU_NO_TRANS;
        call.spacing = (spacing)(choice / 4);
        check_on(ctx, call);
    }
}

static void check_batches(optgpu_context *ctx, type_pair types) {
    uint64_t seed = types.input;
    for (blas_routine routine = STRIDED; routine <= VARIABLE; routine++) {
        for (spacing spaced = PACKED; spaced < SPACING_COUNT; spaced++) {
            blas_call call = drawn_call(routine, types, 68, 72, 80, routine == VARIABLE ? 9 : 2, &seed);
            call.spacing = spaced;
            /* The last lines stand in for those past the edge, which must not spread what they hold. */
            call.a.poison = types.input == OPTGPU_I8 || routine == VARIABLE ? 0 : (double)INFINITY;
            check_on(ctx, call);
        }
    }
}

/* Long sums are split, and a symmetric product leaves out tiles. Both write partial sums. */
static void check_partial_sums(optgpu_context *ctx, type_pair types) {
    uint64_t seed = types.input;
    for (spacing spaced = PACKED; spaced < SPACING_COUNT; spaced++) {
        blas_call call = drawn_call(GEMM, types, 20, 12, 2100, 1, &seed);
        call.spacing = spaced;
        check_on(ctx, call);
        call = drawn_call(NORMAL_EQUATIONS, types, 100, 72, 0, 1, &seed);
        call.spacing = spaced;
        call.gradient.absent = call.cost.absent = true;
        if (types.input != OPTGPU_I8)
            check_on(ctx, call);
    }
}

static void check_usual_tile(int subgroup_size, optgpu_type input, optgpu_type output) {
    const type_pair types = {input, output};
    optgpu_context *ctx = open_emulated_device(subgroup_size);
    check_every_spacing(ctx, types, 72, 68, 140);
    check_every_spacing(ctx, types, 67, 70, 131);
    check_every_spacing(ctx, types, 2, 3, 1);
    check_batches(ctx, types);
    if (output != input)
        check_partial_sums(ctx, types);
    CHECK(a_saved_module_uses_xmx());
    close_emulated_device(ctx);
}

static void check_large_tile(int subgroup_size, optgpu_type input, optgpu_type output) {
    optgpu_context *ctx = open_emulated_device(subgroup_size);
    check_every_spacing(ctx, (type_pair){input, output}, 260, 264, 76);
    CHECK(a_saved_module_uses_xmx());
    close_emulated_device(ctx);
}

TEST(xmx_in_subgroups_of_8_is_right_for_f16) { check_usual_tile(8, OPTGPU_F16, OPTGPU_F32); }
TEST(xmx_in_subgroups_of_8_is_right_for_bf16) { check_usual_tile(8, OPTGPU_BF16, OPTGPU_BF16); }
TEST(xmx_in_subgroups_of_8_is_right_for_i8) { check_usual_tile(8, OPTGPU_I8, OPTGPU_I32); }
TEST(xmx_in_subgroups_of_8_is_right_for_large_tiles) { check_large_tile(8, OPTGPU_BF16, OPTGPU_F32); }

TEST(xmx_in_subgroups_of_16_is_right_for_f16) { check_usual_tile(16, OPTGPU_F16, OPTGPU_F32); }
TEST(xmx_in_subgroups_of_16_is_right_for_bf16) { check_usual_tile(16, OPTGPU_BF16, OPTGPU_F32); }
TEST(xmx_in_subgroups_of_16_is_right_for_i8) { check_large_tile(16, OPTGPU_I8, OPTGPU_I32); }
