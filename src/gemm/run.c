#include "gemm/run.h"

#include "core/error.h"
#include "gemm/check.h"
#include "gemm/gpu/stage.h"
#include "gpu/context.h"

optgpu_status optgpu_choose_multiplier(optgpu_context *ctx, optgpu_type input, bool has_device_array,
                                       double gain, gpu_session **gpu) {
    *gpu = optgpu_context_choose(ctx, has_device_array || gain >= LEAST_GAIN_FOR_GPU, input);
    return *gpu ? optgpu_session_check_type(*gpu, input) : optgpu_synchronize(ctx);
}

optgpu_status optgpu_run_product(optgpu_context *ctx, product *p) {
    TRY(optgpu_check_product(p));
    if (is_empty(p))
        return OPTGPU_OK;
    for (operand *found = p->operands; found < p->operands + OPERAND_COUNT; found++) {
        /* BLAS gives a vector that runs backwards by its last element. */
        if (found->base && found->ld < 0) {
            const int which = (int)(found - p->operands);
            found->base -= (optgpu_operand_shape(p, which).columns - 1) * found->ld * element_bytes(p, which);
        }
        TRY(optgpu_context_locate(ctx, found->name, found->base, &found->on_device));
    }
    gpu_session *gpu = NULL;
    TRY(optgpu_choose_multiplier(ctx, p->input, has_device_operand(p), gain_from_gpu(p), &gpu));
    return gpu ? optgpu_run_on_gpu(gpu, p) : optgpu_run_on_cpu(ctx, p);
}
