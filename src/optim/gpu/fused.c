#include "core/error.h"
#include "optim/gpu/evaluators.h"

optgpu_status optgpu_open_fused_evaluator(evaluator **model, gpu_session *gpu, const fit_job *job) {
    (void)model, (void)gpu, (void)job;
    return FAIL(OPTGPU_UNSUPPORTED, "this device has no fused path");
}

optgpu_status optgpu_open_block_evaluator(evaluator **model, optgpu_context *ctx, gpu_session *gpu,
                                          const fit_job *job, row_source *rows) {
    (void)model, (void)ctx, (void)gpu, (void)job, (void)rows;
    return FAIL(OPTGPU_UNSUPPORTED, "this device has no path for blocks");
}
