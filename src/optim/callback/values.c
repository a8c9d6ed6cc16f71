/* Writes a callback's values or residuals. They are NaN where it is undefined, and after it has stopped. */
#include "optim/callback/caller.h"
#include "optim/callback/source.h"
#include "optim/mirror.h"

#include <math.h>

enum { VALUES_AT_ONCE = 1 << 20, MOST_FITS_AT_ONCE = 4096 };

/* A fit with invalid data keeps its start, which may lie outside its bounds. */
static bool may_be_called_at(const fit_job *job, int64_t fit) {
    const void *parameters = job_array_at(job, &job->results[RESULT_PARAMETERS], fit),
               *lower = job_array_at(job, &job->limits[LIMIT_LOWER], fit),
               *upper = job_array_at(job, &job->limits[LIMIT_UPPER], fit);
    bool admitted = true;
    for (int j = 0; j < job->model->parameter_count; j++) {
        const double value = real_at(job->type, parameters, j);
        admitted &= isfinite(value) && (!lower || real_at(job->type, lower, j) <= value) &&
                    (!upper || value <= real_at(job->type, upper, j));
    }
    return admitted;
}

static double residual_of(const fit_job *job, double value, const void *observed, const void *sigmas,
                          int64_t row) {
    const double difference = observed ? value - real_at(job->type, observed, row) : value,
                 sigma = sigmas ? real_at(job->type, sigmas, row) : 1;
    return sigma > 0 && isfinite(sigma) ? difference / sigma : difference * (fabs(sigma) + (double)INFINITY);
}

static void write_block(const fit_job *job, const call_list *list, bool was_stopped) {
    for (int64_t k = 0; k < list->count; k++) {
        const int64_t fit = list->fits[k], rows = rows_within(job, fit, list->first_row, list->rows);
        const void *observed = job->input_count > 0 ? job_array_at(job, &job->inputs[0], fit) : NULL,
                   *sigmas = job->input_count > 1 ? job_array_at(job, &job->inputs[1], fit) : NULL;
        void *results = job_array_at(job, &job->results[OPTGPU_OUT_RESIDUALS], fit);
        for (int64_t i = 0; i < rows; i++) {
            const double value = was_stopped || list->undefined[k]
                                     ? (double)NAN
                                     : real_at(job->type, list->values, k * list->rows + i);
            set_real(job->type, results, list->first_row + i,
                     residual_of(job, value, observed, sigmas, list->first_row + i));
        }
    }
}

static optgpu_status write_blocks(model_caller *caller, int64_t most_fits, int64_t most_rows, void *values) {
    const fit_job *job = caller->job;
    int64_t fits[MOST_FITS_AT_ONCE];
    bool undefined[MOST_FITS_AT_ONCE];
    for (int64_t first = 0; first < job->fits; first += most_fits) {
        call_list list = {.count = smaller(most_fits, job->fits - first),
                          .fits = fits,
                          .parameters = job_array_at(job, &job->results[RESULT_PARAMETERS], first),
                          .undefined = undefined,
                          .values = values};
        for (; list.first_row < job->points; list.first_row += most_rows) {
            list.rows = smaller(most_rows, job->points - list.first_row);
            for (int64_t k = 0; k < list.count; k++) {
                fits[k] = first + k;
                undefined[k] = !may_be_called_at(job, first + k);
            }
            const bool had_stopped = atomic_load(job->model_has_stopped);
            const optgpu_status status = had_stopped ? OPTGPU_CANCELLED : optgpu_call_model(caller, &list);
            if (status != OPTGPU_CANCELLED)
                TRY(status);
            write_block(job, &list, status == OPTGPU_CANCELLED);
        }
    }
    return OPTGPU_OK;
}

static optgpu_status write_values(void *ctx, const fit_job *job, job_outcome *outcome) {
    (void)outcome;
    const int64_t rows = job->model->flags & OPTGPU_ROW_BLOCKS ? smaller(job->points, VALUES_AT_ONCE)
                                                               : job->points,
                  fits = clamped(VALUES_AT_ONCE / rows, 1, smaller(job->fits, MOST_FITS_AT_ONCE));
    model_caller caller;
    TRY(optgpu_caller_open(&caller, ctx, job));
    scratch values = {0};
    optgpu_status status = reserve_scratch(&values, fits * rows * type_bytes(job->type));
    if (status == OPTGPU_OK)
        status = write_blocks(&caller, fits, rows, values.memory);
    free(values.memory);
    optgpu_caller_close(&caller);
    return status;
}

optgpu_status optgpu_evaluate_callback(optgpu_context *ctx, const fit_job *job) {
    const bool had_stopped = atomic_load(job->model_has_stopped);
    TRY(optgpu_work_on_mirror(ctx, job, true, write_values, ctx, &(job_outcome){0}));
    /* The failed call left its message. A stop during the fit has been reported already. */
    return atomic_load(job->model_has_stopped) && !had_stopped ? OPTGPU_CANCELLED : OPTGPU_OK;
}
