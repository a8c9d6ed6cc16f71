/* The rules at the top of optgpu/blas.h, for every routine and type. */
#include "support/blas_call.h"

static blas_call small_call(blas_routine routine, type_pair types, uint64_t *seed) {
    return drawn_call(routine, types, 13, 7, 11, 5, seed);
}

#define FOR_EACH_SMALL_CALL(call, last, seed) \
    FOR_EACH_ROUTINE (routine, last) \
        FOR_EACH_PAIR (types, routine) \
            for (blas_call call = small_call(routine, types, seed); call.count; call.count = 0)

TEST(every_layout_transpose_and_spacing_is_right) {
    uint64_t seed = 1;
    for (int choice = 0; choice < 8 * SPACING_COUNT; choice++) {
        FOR_EACH_SMALL_CALL (call, NORMAL_EQUATIONS, &seed) {
            const optgpu_transpose transposed = call.seed % 3 ? OPTGPU_TRANS : OPTGPU_CONJ_TRANS;
            call.layout = choice & 1 ? OPTGPU_ROW_MAJOR : OPTGPU_COL_MAJOR;
            call.transa = choice & 2 ? transposed : OPTGPU_NO_TRANS;
            call.transb = choice & 4 ? transposed : OPTGPU_NO_TRANS;
            call.uplo = choice & 4 ? OPTGPU_UPPER : OPTGPU_LOWER;
            call.spacing = (spacing)(choice / 8);
            if (!is_spared(types) || choice % SPACING_COUNT == choice / 8)
                check_call(call);
        }
    }
}

TEST(arrays_may_be_on_the_host_or_the_device_in_any_mix) {
    uint64_t seed = 2;
    for (unsigned mix = 0; mix < 256; mix++) {
        FOR_EACH_ROUTINE (routine, NORMAL_EQUATIONS) {
            const unsigned tables = routine == POINTERS || routine == VARIABLE ? 0xe0 : 0;
            if (mix & ~(tables | (routine == NORMAL_EQUATIONS ? 0x1f : 0x7)))
                continue;
            blas_call call = small_call(routine, F32_PAIR, &seed);
            call.on_device = mix == 0 ? 0 : (call.on_device & ~0xffU) | mix;
            call.scattered = false;
            check_call(call);
        }
    }
}

TEST(a_batch_may_have_matrices_on_both_sides) {
    uint64_t seed = 3;
    for (blas_routine routine = POINTERS; routine <= VARIABLE; routine++) {
        FOR_EACH_PAIR (types, routine) {
            blas_call call = drawn_call(routine, types, 13, 7, 11, 40, &seed);
            call.scattered = true;
            if (!is_spared(types) || types.input == OPTGPU_I8)
                check_call(call);
        }
    }
}

TEST(cpu_and_auto_contexts_take_device_arrays) {
    const char *const devices[] = {"cpu", "auto"};
    uint64_t seed = 4;
    for (int i = 0; i < COUNT_OF(devices); i++) {
        optgpu_context *ctx = NULL;
        REQUIRE_OK(optgpu_context_create(&ctx, devices[i]));
        for (int round = 0; round < 4; round++) {
            FOR_EACH_SMALL_CALL (call, NORMAL_EQUATIONS, &seed) {
                if (i == 1 && is_spared(types))
                    continue;
                call.ctx = ctx;
                call.on_device = round == 0 ? 0 : round == 1 ? EVERY_ARRAY : call.on_device;
                call.scattered = call.scattered && round > 1;
                check_call(call);
                if (i == 0 || round == 0)
                    CHECK_CONTAINS(optgpu_context_device(ctx), "cpu");
            }
        }
        optgpu_context_destroy(ctx);
    }
}

TEST(with_beta_zero_an_output_of_nan_leaves_no_trace) {
    uint64_t seed = 5;
    for (unsigned on_device = 0; on_device < 2; on_device++) {
        FOR_EACH_SMALL_CALL (call, NORMAL_EQUATIONS, &seed) {
            call.beta = 0;
            call.on_device = on_device * EVERY_ARRAY;
            check_call(call);
        }
    }
}

TEST(with_alpha_zero_the_inputs_may_be_nan_or_null) {
    uint64_t seed = 6;
    for (int choice = 0; choice < 6; choice++) {
        FOR_EACH_SMALL_CALL (call, SYRK, &seed) {
            call.alpha = 0;
            call.beta = choice % 3;
            call.a.absent = call.b.absent = choice % 2;
            check_call(call);
        }
    }
}

TEST(empty_sizes_follow_blas) {
    uint64_t seed = 7;
    for (int choice = 0; choice < 16; choice++) {
        FOR_EACH_SMALL_CALL (call, NORMAL_EQUATIONS, &seed) {
            blas_call empty = call;
            int64_t *const sizes[] = {&empty.m, &empty.n, &empty.k, &empty.count};
            const int which = choice % 4;
            if ((which == 3 && call.count == 1) || (is_spared(types) && choice % 5 != 0))
                continue;
            *sizes[which] = 0;
            empty.beta = choice & 4 ? 2 : 0;
            const bool with_null = choice & 8, has_rows = routine == SYRK || empty.m > 0;
            const bool has_terms = routine == GEMV || is_jacobian(routine) ? has_rows : empty.k > 0;
            empty.a.absent = with_null && !(has_rows && has_terms && empty.count > 0);
            empty.b.absent = with_null && !(has_terms && empty.count > 0) && routine != GEMV;
            empty.c.absent = with_null && (which == 3 || (which == 1 && routine != GEMV));
            check_call(empty);
        }
    }
}

TEST(nan_and_infinity_reach_only_the_results_that_use_them) {
    uint64_t seed = 8;
    for (int choice = 0; choice < 6; choice++) {
        FOR_EACH_SMALL_CALL (call, NORMAL_EQUATIONS, &seed) {
            operand *const operands[] = {&call.a, &call.b, &call.c};
            operands[choice / 2]->poison = choice % 2 ? (double)NAN : (double)INFINITY;
            if (types.input != OPTGPU_I8 && !is_spared(types))
                check_call(call);
        }
    }
}

TEST(a_stride_of_zero_shares_an_input) {
    uint64_t seed = 9;
    for (int choice = 1; choice < 4; choice++) {
        FOR_EACH_SMALL_CALL (call, NORMAL_EQUATIONS, &seed) {
            call.a.shared = choice & 1;
            call.b.shared = choice & 2;
            if (call.count > 1 && routine != VARIABLE && !is_spared(types))
                check_call(call);
        }
    }
}

TEST(a_repeated_call_gives_the_same_bits) {
    uint64_t seed = 10;
    FOR_EACH_ROUTINE (routine, NORMAL_EQUATIONS) {
        FOR_EACH_PAIR (types, routine) {
            /* Only fp64 data is rounded in sums that are long enough to be shared among groups. */
            const int64_t terms = types.input == OPTGPU_F64 ? 20000 : 500;
            const bool sums_rows = routine == GEMV || is_jacobian(routine);
            blas_call call = drawn_call(routine, types, sums_rows ? terms : 13, 7, terms, 2, &seed);
            call.transa = OPTGPU_TRANS;
            if (types.input == OPTGPU_F64 || !is_spared(types))
                CHECK(check_call(call) == check_call(call));
        }
    }
}
