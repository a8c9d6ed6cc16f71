#ifndef TESTS_NN_LAYER_TYPES_H
#define TESTS_NN_LAYER_TYPES_H

#include "core/types.h"
#include "support/single.h"

/* Without matrix units tf32 has the kernels of fp32. */
#define FOR_LAYER_TYPES(type) \
    for (optgpu_type type = OPTGPU_F32; type <= (test_device_compiles_slowly() ? OPTGPU_BF16 : OPTGPU_TF32); \
         type++)

/* The most that the context's pool has held beyond what it holds now. */
static inline int64_t peak_workspace(optgpu_context *ctx) {
    int64_t peak = 0, in_use = 0;
    REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_PEAK_BYTES, &peak));
    REQUIRE_OK(optgpu_context_get_statistic(ctx, OPTGPU_STAT_BYTES_IN_USE, &in_use));
    return peak - in_use;
}

#endif
