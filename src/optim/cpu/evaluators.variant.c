#include "optim/cpu/evaluators.h"

#include "optim/pacing.h"

enum {
    /* The systems of a thread's fits stay in its cache, and are enough to be worth waking it. */
    SYSTEM_BYTES_PER_THREAD = 256 << 10,
    LEAST_FITS_PER_THREAD = 4,
    MOST_FITS_PER_THREAD = 1024,
    /* From here on LAPACK on one fit at a time beats threads that each factor their own without it. */
    LEAST_COLUMNS_FOR_SINGLE_FITS = 512
};

static fit_survey survey_fit(const cpu_evaluator *self, int64_t index) {
    if (!job_has_observations(self->job))
        return (fit_survey){.points = job_points_of(self->job, index), .valid = true};
    const data_survey data = survey_data(self->job, index);
    return (fit_survey){data.points, (double)data.largest, data.valid && self->shared_inputs_are_valid,
                        data.has_empty_bin};
}

static optgpu_status survey(evaluator *base, int64_t first, int64_t count, fit_survey *surveys) {
    const cpu_evaluator *self = (const cpu_evaluator *)base;
#pragma omp parallel for num_threads(self->teams) if (self->teams > 1)
    for (int64_t k = 0; k < count; k++)
        surveys[k] = survey_fit(self, first + k);
    return OPTGPU_OK;
}

cpu_evaluator plan_cpu_evaluator(const fit_job *job, bool must_share_fits) {
    const int n = job->model->parameter_count;
    const bool may_use_lapack = wide_may_be_used(n, job->cpu_threads);
    const bool shares_fits = must_share_fits || threads_for(job, 1) > job->fits ||
                             optgpu_reports_iterations(job) ||
                             (may_use_lapack && n >= LEAST_COLUMNS_FOR_SINGLE_FITS);
    const int teams = shares_fits ? 1 : (int)smaller(threads_for(job, job->fits), job->fits);
    const int64_t fits_per_thread =
        clamped(SYSTEM_BYTES_PER_THREAD / (EVALUATION_SIZE(n) * (int64_t)sizeof(real)), LEAST_FITS_PER_THREAD,
                MOST_FITS_PER_THREAD);
    return (cpu_evaluator){
        .base = {.most_at_once = shares_fits ? 1 : smaller(teams * fits_per_thread, job->fits),
                 .survey = survey},
        .job = job,
        .teams = teams,
        .team_size = shares_fits ? threads_for(job, 1) : 1,
        .uses_lapack = may_use_lapack && teams == 1,
        .shared_inputs_are_valid = shared_inputs_are_valid(job)};
}
