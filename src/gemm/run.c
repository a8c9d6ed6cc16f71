#include "gemm/run.h"

#include "core/error.h"
#include "gemm/check.h"
#include "gemm/gpu/stage.h"
#include "gpu/context.h"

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
    TRY(optgpu_context_begin_work(ctx, has_device_operand(p) || gain_from_gpu(p) >= LEAST_GAIN_FOR_GPU,
                                  p->input, &gpu));
    return gpu ? optgpu_run_on_gpu(gpu, p) : optgpu_run_on_cpu(ctx, p);
}
