#include "gemm/run.h"

#include "core/error.h"
#include "gemm/check.h"
#include "gpu/context.h"

optgpu_status optgpu_run_product(optgpu_context *ctx, product *p) {
    TRY(optgpu_check_product(p));
    if (is_empty(p))
        return OPTGPU_OK;
    TRY(optgpu_check_apart(p));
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

optgpu_status optgpu_find_multiplier(const char *name, optgpu_type input, gpu_session *gpu) {
    device_ref device;
    bool automatic = false;
    TRY(optgpu_device_find(name, &device, &automatic));
    if (automatic)
        device = optgpu_device_best();
    if (!device.backend)
        return OPTGPU_OK;
    TRY(device.backend->describe(device.ordinal, &gpu->description));
    gpu->backend = device.backend;
    if (automatic && !session_computes_in(gpu, input))
        *gpu = (gpu_session){0};
    return OPTGPU_OK;
}
