/* optgpu_fit_run and optgpu_fit_evaluate: they pick the device, and turn the outcome into a status. */
#include "optim/lockstep/run.h"
#include "core/error.h"
#include "core/traps.h"
#include "gpu/context.h"
#include "optim/callback/source.h"
#include "optim/cpu/solve.h"
#include "optim/describe.h"
#include "optim/lockstep/exchange.h"
#include "optim/pacing.h"
#include "optim/path.h"
#include "optim/report.h"

#include <string.h>

static void unbind(job_array *array) {
    array->values = NULL;
    array->on_device = false;
}

/* Residuals and values take a pass of their own, so that they cost the fit itself nothing. `gpu` may be NULL.
 */
static optgpu_status write_values(optgpu_fit *fit, gpu_session *gpu, const fit_job *job, job_array values) {
    /* A callback must not be called outside its bounds. */
    for (job_array *array = job_has_callback(job) ? job->results : job->limits;
         array < job->results + RESULT_PARAMETERS; array++)
        if (array != &job->limits[LIMIT_OFFSETS])
            unbind(array);
    job->results[OPTGPU_OUT_RESIDUALS] = values;
    job->results[RESULT_PARAMETERS].is_written = false;
    if (job->points == 0)
        return OPTGPU_OK;
    if (job_has_callback(job))
        return optgpu_evaluate_callback(fit->ctx, job);
    return gpu ? optgpu_evaluate_on_gpu(gpu, job, &fit->values_kernel) : optgpu_evaluate_on_cpu(fit->ctx, job);
}

static optgpu_status solve(optgpu_fit *fit, gpu_session *gpu, const fit_job *job, job_outcome *outcome) {
    optgpu_path path = OPTGPU_PATH_AUTO;
    TRY(optgpu_choose_path(job, gpu, &path));
    memset(fit->statistics, 0, sizeof fit->statistics);
    fit->statistics[KEY_INDEX(OPTGPU_FIT_PATH)] = gpu ? path : OPTGPU_PATH_AUTO;
    if (path != OPTGPU_PATH_SMALL)
        return optgpu_fit_in_lockstep(fit->ctx, gpu, job, path, outcome);
    return gpu ? optgpu_fit_on_gpu(gpu, job, &fit->fit_kernels, outcome)
               : optgpu_fit_on_cpu(fit->ctx, job, outcome);
}

optgpu_status optgpu_fit_run(optgpu_fit *fit, int64_t fits, int64_t points, void *parameters) {
    REQUIRE_POINTER(fit);
    REQUIRE_NOT_NEGATIVE(fits);
    REQUIRE_NOT_NEGATIVE(points);
    if (fits == 0)
        return OPTGPU_OK;
    REQUIRE_POINTER(parameters);
    WITHOUT_TRAPS(threads_of(fit));
    fit_job job;
    TRY(optgpu_describe_fit(fit, fits, points, parameters, &job));
    gpu_session *gpu = optgpu_context_choose(fit->ctx, optgpu_fit_suits_gpu(&job), job.type);
    const job_array residuals = job.results[OPTGPU_OUT_RESIDUALS];
    unbind(&job.results[OPTGPU_OUT_RESIDUALS]);

    job_outcome outcome = {0};
    TRY(solve(fit, gpu, &job, &outcome));
    if (outcome.cancelled)
        TRY(optgpu_mark_not_begun(fit->ctx, &job, outcome.begun));
    const optgpu_status status = job.exchange ? job.exchange->report(job.exchange, fit->ctx, &job, &outcome)
                                              : optgpu_report_outcome(fit->ctx, &job, &outcome);
    if (residuals.values && !is_refused(&job, &outcome.failures))
        TRY(write_values(fit, gpu, &job, residuals));
    return status;
}

optgpu_status optgpu_fit_evaluate(optgpu_fit *fit, int64_t fits, int64_t points, const void *parameters,
                                  void *values) {
    REQUIRE_POINTER(fit);
    REQUIRE_NOT_NEGATIVE(fits);
    REQUIRE_NOT_NEGATIVE(points);
    if (fits == 0 || points == 0)
        return OPTGPU_OK;
    REQUIRE_POINTER(values);
    if (fit->model->parameter_count > 0)
        REQUIRE_POINTER(parameters);
    WITHOUT_TRAPS(threads_of(fit));
    fit_job job;
    TRY(optgpu_describe_evaluation(fit, fits, points, parameters, values, &job));
    gpu_session *gpu = optgpu_context_choose(fit->ctx, optgpu_evaluation_suits_gpu(&job), job.type);
    return write_values(fit, gpu, &job, job.results[OPTGPU_OUT_RESIDUALS]);
}
