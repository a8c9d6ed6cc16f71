#include "optim/gpu/stepwise.h"

#include "core/error.h"
#include "optim/pacing.h"

#include <stdlib.h>

/* Returns whether any fit is still running. *reported is the latest report's fits done and iterations. */
static bool report_step(const gpu_batch *batch, const pipeline_chunk *chunk, const fit_glimpse *glimpses,
                        int64_t reported[2]) {
    const fit_glimpse *running = NULL;
    int64_t done = chunk->first;
    for (const fit_glimpse *fit = glimpses + chunk->count; fit-- > glimpses;) {
        done += fit->state != FIT_RUNNING;
        running = fit->state == FIT_RUNNING ? fit : running;
    }
    if (!running) {
        optgpu_report_chunk(batch->job, batch->outcome, done);
    } else if (running->iterations > 0 && (done != reported[0] || running->iterations != reported[1])) {
        const double cost = batch->job->type == OPTGPU_F64 ? running->cost.f64 : (double)running->cost.f32;
        optgpu_report_iteration(batch->job, batch->outcome, done, running->iterations - 1, cost);
        reported[0] = done;
        reported[1] = running->iterations;
    }
    return running != NULL;
}

static optgpu_status run_steps(const gpu_batch *batch, const pipeline_chunk *chunk, fit_arguments arguments,
                               char *saved, fit_glimpse *glimpses) {
    const gpu_session *gpu = chunk->owner->session;
    const int64_t glimpse_bytes = chunk->count * (int64_t)sizeof *glimpses;
    arguments.glimpses = integer_address(saved);
    arguments.saved_fits = arguments.glimpses + glimpse_bytes;
    int64_t reported[2] = {0, 0};
    do {
        if (batch->outcome->cancelled)
            arguments.settings.max_iterations = CANCELLED;
        TRY(optgpu_launch_on_chunk(chunk, &arguments));
        TRY(gpu->backend->copy(gpu->device, chunk->stream, glimpses, saved, glimpse_bytes));
        TRY(gpu->backend->synchronize(gpu->device, chunk->stream));
        arguments.resumes = true;
    } while (report_step(batch, chunk, glimpses, reported));
    return OPTGPU_OK;
}

optgpu_status optgpu_launch_stepwise(void *user, const pipeline_chunk *chunk, void *device_control) {
    const gpu_batch *batch = user;
    memory_pool *pool = &chunk->owner->session->pool;
    const int64_t fit_bytes =
        (int64_t)sizeof(fit_glimpse) + SAVED_FIT_BYTES(batch->job->model->parameter_count);
    void *saved = NULL;
    TRY(optgpu_pool_take(pool, chunk->count * fit_bytes, &saved));
    fit_glimpse *glimpses = calloc((size_t)chunk->count, sizeof *glimpses);
    const optgpu_status status =
        glimpses ? run_steps(batch, chunk, optgpu_chunk_arguments(chunk, device_control), saved, glimpses)
                 : FAIL_NO_MEMORY("the fits' progress");
    free(glimpses);
    optgpu_pool_give_back(pool, saved);
    return status;
}
