#include "optim/callback/source.h"

#include "core/error.h"

optgpu_status optgpu_open_callback_rows(row_source **rows, optgpu_context *ctx, gpu_session *gpu,
                                        const fit_job *job) {
    (void)rows, (void)ctx, (void)gpu, (void)job;
    return FAIL(OPTGPU_UNSUPPORTED, "callbacks are not supported");
}

optgpu_status optgpu_evaluate_callback(optgpu_context *ctx, gpu_session *gpu, const fit_job *job) {
    (void)ctx, (void)gpu, (void)job;
    return FAIL(OPTGPU_UNSUPPORTED, "callbacks are not supported");
}
