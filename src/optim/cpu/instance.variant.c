#include "optim/cpu/instance.h"

#include "optim/iteration/iteration.h"

bool read_start(fit_progress *fit, const fit_job *job, int64_t index) {
    const int n = job->model->parameter_count;
    copy_reals(n, fit->trial, job_array_at(job, &job->results[RESULT_PARAMETERS], index));
    return !fit->constrained || read_box(n, fit, job_array_at(job, &job->limits[LIMIT_LOWER], index),
                                         job_array_at(job, &job->limits[LIMIT_UPPER], index),
                                         job_array_at(job, &job->limits[LIMIT_FIXED], index));
}

void advance_on_host(int n, fit_progress *fit, const fit_settings *settings) { fit_advance(n, fit, settings); }

static fit_outputs outputs_of(const fit_job *job) {
    const job_array *results = job->results;
    return (fit_outputs){.parameters = (void *)results[RESULT_PARAMETERS].values,
                         .states = (void *)results[OPTGPU_OUT_STATE].values,
                         .iterations = (void *)results[OPTGPU_OUT_ITERATIONS].values,
                         .ranks = (void *)results[OPTGPU_OUT_RANK].values,
                         .costs = (void *)results[OPTGPU_OUT_COST].values,
                         .freedoms = (void *)results[OPTGPU_OUT_FREEDOM].values,
                         .errors = (void *)results[OPTGPU_OUT_STDERR].values,
                         .covariances = (void *)results[OPTGPU_OUT_COVARIANCE].values,
                         .parameter_states = (void *)results[OPTGPU_OUT_PARAMETER_STATE].values};
}

void store_results(fit_progress *fit, const fit_job *job, int64_t index) {
    const fit_outputs outputs = outputs_of(job);
    fit_store(job->model->parameter_count, fit, &outputs, index, job_wants_errors(job));
}
