#include "faults/sweep.h"

static void run_layer_norm(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(optgpu_layer_norm(ctx, s->type, s->m, s->n, x->a, s->n, x->b, x->c, 1e-5, x->d, s->n));
}

static void run_attention(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(optgpu_attention(ctx, s->type, OPTGPU_HEADS_OUTER, OPTGPU_MASK_CAUSAL, 1, s->count, s->m, s->m, s->n,
                          0.25, x->a, x->b, x->c, x->d));
}

static void run_convolution(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(optgpu_conv2d(ctx, s->type, 1, s->count, s->m, s->n, 2, 3, 3, 1, 1, 1, 1, 1, 1, x->a, x->b, x->c,
                       x->d));
}

static const scenario layers[] = {
    {"a layer norm", run_layer_norm, .type = OPTGPU_F16, .m = 3, .n = 20},
    {"attention", run_attention, .type = OPTGPU_F32, .m = 9, .n = 8, .count = 2},
    {"attention in fp16", run_attention, .type = OPTGPU_F16, .m = 9, .n = 64, .count = 2},
    {"a convolution", run_convolution, .type = OPTGPU_F32, .m = 6, .n = 7, .count = 2},
    {"a convolution in fp16", run_convolution, .type = OPTGPU_F16, .m = 6, .n = 7, .count = 2},
};
SWEEP_TESTS(layers, layers)
