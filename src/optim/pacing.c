#include "optim/pacing.h"

#include "core/error.h"

#include <math.h>
#include <string.h>

enum {
    /* In points times parameters: one iteration then takes milliseconds. */
    LONG_FIT_WORK = 1 << 20,
    USUAL_REPORTS = 64,
    LARGEST_CHUNK_IN_LEAST = 64,
    FILL_BYTES = 16384
};

bool optgpu_reports_iterations(const fit_job *job) {
    return job->progress &&
           (job->fits == 1 || job_mean_points(job) >= LONG_FIT_WORK / job->model->parameter_count);
}

int64_t optgpu_fits_per_report(const fit_job *job, int64_t least_points) {
    const int64_t least = divide_up(least_points, job_mean_points(job));
    return job->progress ? clamped(job->fits / USUAL_REPORTS, least, LARGEST_CHUNK_IN_LEAST * least)
                         : job->fits;
}

void optgpu_report_iteration(const fit_job *job, job_outcome *outcome, int64_t fits_done, int64_t iterations,
                             double cost) {
    if (job->progress && !outcome->cancelled)
        outcome->cancelled = job->progress(job->progress_user, fits_done, job->fits, iterations, cost) != 0 &&
                             fits_done < job->fits;
}

void optgpu_report_chunk(const fit_job *job, job_outcome *outcome, int64_t fits_done) {
    optgpu_report_iteration(job, outcome, fits_done, 0, (double)NAN);
}

static optgpu_status fill_from(optgpu_context *ctx, const fit_job *job, optgpu_output which, int64_t first,
                               const void *element) {
    const job_array *array = &job->results[which];
    if (!array->values)
        return OPTGPU_OK;
    char block[FILL_BYTES];
    for (int64_t at = 0; at < FILL_BYTES; at += array->element_bytes)
        memcpy(block + at, element, (size_t)array->element_bytes);
    char *begin = job_array_at(job, array, first);
    const int64_t bytes = (job->fits - first) * array->elements * array->element_bytes;
    TRY(optgpu_copy(ctx, begin, block, smaller(bytes, FILL_BYTES)));
    /* Doubling takes few copies, and they stay on the array's device. */
    for (int64_t filled = FILL_BYTES; filled < bytes; filled *= 2)
        TRY(optgpu_copy(ctx, begin + filled, begin, smaller(filled, bytes - filled)));
    return OPTGPU_OK;
}

optgpu_status optgpu_mark_not_begun(optgpu_context *ctx, const fit_job *job, int64_t first) {
    const int64_t zero = 0;
    const int32_t not_begun = FIT_NOT_BEGUN, not_fitted = PARAMETER_NOT_FITTED;
    const double nan_f64 = (double)NAN;
    const float nan_f32 = NAN;
    const void *nan = job->type == OPTGPU_F64 ? (const void *)&nan_f64 : (const void *)&nan_f32;
    const void *const elements[RESULT_PARAMETERS] = {[OPTGPU_OUT_STATE] = &not_begun,
                                                     [OPTGPU_OUT_ITERATIONS] = &zero,
                                                     [OPTGPU_OUT_RANK] = &zero,
                                                     [OPTGPU_OUT_COST] = nan,
                                                     [OPTGPU_OUT_STDERR] = nan,
                                                     [OPTGPU_OUT_COVARIANCE] = nan,
                                                     [OPTGPU_OUT_PARAMETER_STATE] = &not_fitted,
                                                     [OPTGPU_OUT_FREEDOM] = &zero};
    for (int which = 0; which < RESULT_PARAMETERS && first < job->fits; which++)
        if (elements[which])
            TRY(fill_from(ctx, job, (optgpu_output)which, first, elements[which]));
    return optgpu_synchronize(ctx);
}
