#include "faults/sweep.h"

static void run_check(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    optgpu_amp_scaler *scaler = NULL;
    STEP(optgpu_amp_scaler_create(&scaler));
    STEP(optgpu_amp_check_overflow(ctx, s->type, s->m, x->a, x->b));
    optgpu_amp_scaler_destroy(scaler);
}

static void run_unscale(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(optgpu_amp_unscale(ctx, s->type, s->m, x->a, 4, x->b, x->c, x->d));
}

static void run_clip(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    const optgpu_type types[] = {s->type, s->type};
    const int64_t sizes[] = {s->m, s->m};
    if (s->variant)
        STEP(optgpu_amp_clip_global_norm(ctx, 2, types, sizes, x->each, 1, x->c));
    else
        STEP(optgpu_amp_clip_norm(ctx, s->type, s->m, x->a, 1, x->c));
}

static void run_convert(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(optgpu_amp_convert(ctx, s->type, OPTGPU_F16, s->m, x->a, x->b));
}

static const scenario passes[] = {
    {"a check", run_check, .type = OPTGPU_F32, .m = 100},
    {"unscaling", run_unscale, .type = OPTGPU_F32, .m = 100},
    {"clipping", run_clip, .type = OPTGPU_F32, .m = 100},
    {"global clipping", run_clip, .type = OPTGPU_F32, .m = 100, .variant = 1},
    {"a conversion", run_convert, .type = OPTGPU_F32, .m = 100},
};
SWEEP_TESTS(mixed_precision_passes, passes)

TEST(chunks_in_transit_survive_each_fault) {
    skip_without_gpu();
    sweep_on_test_device(
        &(scenario){"chunks", run_convert, .type = OPTGPU_F32, .m = 800000, .needs_host_arrays = true}, 1);
}
