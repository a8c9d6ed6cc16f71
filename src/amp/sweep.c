#include "amp/sweep.h"

#include "amp/cpu.h"
#include "amp/gpu.h"
#include "core/error.h"
#include "core/traps.h"
#include "gpu/context.h"

optgpu_status optgpu_amp_sweep(optgpu_context *ctx, const amp_sweep *sweep, amp_findings *found) {
    if (sweep->n == 0)
        return OPTGPU_OK;
    WITHOUT_TRAPS(omp_get_max_threads());
    /* The check reads only bits, so it needs no fp64. */
    const optgpu_type arithmetic = sweep->goal == FIND_OVERFLOW ? OPTGPU_F32 : real_type(sweep);
    gpu_session *gpu = NULL;
    TRY(optgpu_context_begin_work(ctx, sweep->x.on_device || sweep->y.on_device, arithmetic, &gpu));
    return gpu ? optgpu_amp_sweep_on_gpu(gpu, sweep, found) : optgpu_amp_sweep_on_cpu(ctx, sweep, found);
}
