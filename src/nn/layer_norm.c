#include "optgpu/nn.h"

#include "gemm/check.h"
#include "gemm/gpu/launch.h"
#include "nn/cpu.h"
#include "nn/layer.h"

#include <float.h>
#include <math.h>

extern const char optgpu_layer_norm_text[];

enum { X, WEIGHT, BIAS, Y };

/* A thread holds this many wide loads, or single elements where rows are not aligned. */
enum { HELD_PACKS = 4, HELD_SINGLES = 16, LARGEST_TEAM = 1024 };

/* This keeps the groups of a launch below 2^31. */
#define MOST_ROWS ((int64_t)1 << 30)

typedef struct {
    optgpu_type type;
    double epsilon;
} normalization;

static optgpu_status queue_rows(gpu_session *gpu, optgpu_type type, layer_norm_arguments args) {
    const int64_t bytes = type_bytes(type), steps = args.rows > 1 ? args.ldx | args.ldy : 0;
    const int64_t starts = args.x | args.y | args.weight | args.bias | (steps | args.width) * bytes;
    const int64_t pack = starts % PACK_BYTES == 0 ? PACK_BYTES / bytes : 1, packs = args.width / pack;
    const int64_t most_each = pack > 1 ? HELD_PACKS : HELD_SINGLES;
    const int64_t team =
        power_of_two_for(divide_up(packs, most_each), smaller(LARGEST_TEAM, gpu->description.largest_group));
    builtin_kernel kernel = {.text = optgpu_layer_norm_text};
    optgpu_builtin_define(&kernel, "PACK", pack);
    optgpu_builtin_define(&kernel, "PACKS", most_each);
    optgpu_builtin_define(&kernel, "IS_HELD", packs <= team * most_each);
    return optgpu_launch_teams(gpu, &kernel, type, team, args.rows, &args, sizeof args);
}

static optgpu_status normalize(gpu_session *gpu, const composed_call *call) {
    const normalization *work = call->details;
    const call_array *x = &call->arrays[X], *y = &call->arrays[Y];
    layer_norm_arguments args = {.rows = call->items,
                                 .width = x->shape.rows,
                                 .x = integer_address(x->at.base),
                                 .ldx = x->at.ld,
                                 .y = integer_address(y->at.base),
                                 .ldy = y->at.ld,
                                 .weight = integer_address(call->arrays[WEIGHT].at.base),
                                 .bias = integer_address(call->arrays[BIAS].at.base),
                                 .root_of_epsilon = (float)sqrt(work->epsilon),
                                 .per_element = 1 / (float)x->shape.rows};
    if (!gpu) {
        const row_functions *functions = best_row_functions();
#pragma omp parallel for if (args.rows * args.width >= FEWEST_ELEMENTS_FOR_THREADS)
        for (int64_t row = 0; row < args.rows; row++)
            functions->layer_norm(&args, format_of(work->type), row);
        return OPTGPU_OK;
    }
    for (int64_t first = 0; first < call->items; first += MOST_ROWS) {
        args.rows = smaller(MOST_ROWS, call->items - first);
        args.x = integer_address(x->at.base + first * args.ldx * x->element_bytes);
        args.y = integer_address(y->at.base + first * args.ldy * y->element_bytes);
        TRY(queue_rows(gpu, work->type, args));
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_layer_norm(optgpu_context *ctx, optgpu_type type, int64_t rows, int64_t width,
                                const void *x, int64_t ldx, const void *weight, const void *bias,
                                double epsilon, void *y, int64_t ldy) {
    TRY(check_layer(ctx, type));
    REQUIRE_NOT_NEGATIVE(rows);
    REQUIRE_NOT_NEGATIVE(width);
    if (!(isgreaterequal(epsilon, 0) && epsilon <= (double)FLT_MAX))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "epsilon is %g, but must be a finite float that is not negative",
                    epsilon);
    composed_call call = {.arrays = {[X] = item_array("x", type, x, width, rows, false),
                                     [WEIGHT] = shared_array("weight", type, weight, width, true),
                                     [BIAS] = shared_array("bias", type, bias, width, true),
                                     [Y] = item_array("y", type, y, width, rows, true)},
                          .items = rows,
                          .compute = normalize,
                          .details = &(normalization){type, epsilon}};
    call.arrays[X].at.ld = ldx;
    call.arrays[X].may_be_output = true;
    call.arrays[Y].at.ld = ldy;
    TRY(optgpu_check_spacing(&call.arrays[X].at, call.arrays[X].shape));
    TRY(optgpu_check_spacing(&call.arrays[Y].at, call.arrays[Y].shape));
    return rows == 0 || width == 0 ? OPTGPU_OK : optgpu_run_composed(ctx, &call);
}
