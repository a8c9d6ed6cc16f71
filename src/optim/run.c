/* optgpu_fit_run and optgpu_fit_evaluate: they pick the device, and turn the outcome into a status. */
#include "core/error.h"
#include "gpu/context.h"
#include "optim/cpu/solve.h"
#include "optim/describe.h"
#include "optim/pacing.h"
#include "optim/report.h"

/* Under "auto", host work goes to the GPU from these sizes on. A CPU finishes less in the time that
 * starting a GPU and compiling take, and a fit occupies at most one of a GPU's compute units. */
enum { FEWEST_FITS_FOR_GPU = 64, FEWEST_POINTS_FOR_GPU = 1 << 22 };

static bool has_device_array(const fit_job *job) {
    bool found = false;
    for (int k = 0; k < job_array_count(job); k++)
        found |= job->inputs[k].on_device;
    return found;
}

static bool suits_gpu(const fit_job *job) {
    const bool large =
        job->fits >= FEWEST_FITS_FOR_GPU && job_mean_points(job) >= FEWEST_POINTS_FOR_GPU / job->fits;
    return (large || has_device_array(job)) && job->model->parameter_count <= MOST_KERNEL_PARAMETERS;
}

static void unbind(job_array *array) {
    array->values = NULL;
    array->on_device = false;
}

/* Residuals and values take a pass of their own, so that they cost the fit itself nothing. `gpu` may be NULL.
 */
static optgpu_status write_values(optgpu_fit *fit, gpu_session *gpu, const fit_job *job, job_array values) {
    for (job_array *array = job->limits; array < job->results + RESULT_PARAMETERS; array++)
        if (array != &job->limits[LIMIT_OFFSETS])
            unbind(array);
    job->results[OPTGPU_OUT_RESIDUALS] = values;
    job->results[RESULT_PARAMETERS].is_written = false;
    if (job->points == 0)
        return OPTGPU_OK;
    return gpu ? optgpu_evaluate_on_gpu(gpu, job, &fit->values_kernel) : optgpu_evaluate_on_cpu(fit->ctx, job);
}

optgpu_status optgpu_fit_run(optgpu_fit *fit, int64_t fits, int64_t points, void *parameters) {
    REQUIRE_POINTER(fit);
    REQUIRE_NOT_NEGATIVE(fits);
    REQUIRE_NOT_NEGATIVE(points);
    if (fits == 0)
        return OPTGPU_OK;
    REQUIRE_POINTER(parameters);
    fit_job job;
    TRY(optgpu_describe_fit(fit, fits, points, parameters, &job));
    gpu_session *gpu = optgpu_context_choose(fit->ctx, suits_gpu(&job), job.type);
    const job_array residuals = job.results[OPTGPU_OUT_RESIDUALS];
    unbind(&job.results[OPTGPU_OUT_RESIDUALS]);

    job_outcome outcome = {0};
    TRY(gpu ? optgpu_fit_on_gpu(gpu, &job, &fit->fit_kernel, &outcome)
            : optgpu_fit_on_cpu(fit->ctx, &job, &outcome));
    if (outcome.cancelled)
        TRY(optgpu_mark_not_begun(fit->ctx, &job, outcome.begun));
    const optgpu_status status = optgpu_report_outcome(fit->ctx, &job, &outcome);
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
    fit_job job;
    TRY(optgpu_describe_evaluation(fit, fits, points, parameters, values, &job));
    /* One evaluation of host arrays takes less time than moving them. */
    gpu_session *gpu = optgpu_context_choose(fit->ctx, has_device_array(&job), job.type);
    return write_values(fit, gpu, &job, job.results[OPTGPU_OUT_RESIDUALS]);
}
