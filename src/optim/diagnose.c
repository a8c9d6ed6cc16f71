#include "optim/diagnose.h"

#include "core/error.h"

#include <math.h>
#include <stdio.h>

enum { BLOCK = 2048, NAME_BYTES = 64 };

/* Reads at most BLOCK reals of a fit. An array that is not bound leaves `values` as they are. */
static optgpu_status read_reals(optgpu_context *ctx, const fit_job *job, const job_array *array, int64_t fit,
                                int64_t first, int64_t count, double *values) {
    const char *begin = job_array_at(job, array, fit);
    if (!begin)
        return OPTGPU_OK;
    float narrow[BLOCK];
    TRY(optgpu_copy(ctx, job->type == OPTGPU_F64 ? (void *)values : (void *)narrow,
                    begin + first * array->element_bytes, count * array->element_bytes));
    for (int64_t i = 0; job->type == OPTGPU_F32 && i < count; i++)
        values[i] = (double)narrow[i];
    return OPTGPU_OK;
}

static const char *fault_of(const fit_job *job, int input, double value) {
    const int observed = job->model->variable_count;
    if (!isfinite(value))
        return "is not finite";
    if (input == observed && job->loss == LOSS_POISSON && value < 0)
        return "is a negative count";
    if (input > observed && value <= 0)
        return "is not positive";
    if (input > observed && (job->type == OPTGPU_F64 ? isinf(1 / value) : isinf(1 / (float)value)))
        return "is too small to divide by";
    return NULL;
}

/* Adds the points that are not skipped to *used. */
static optgpu_status check_block(optgpu_context *ctx, const fit_job *job, int64_t fit, int64_t first,
                                 int64_t count, int64_t *used) {
    double values[BLOCK] = {0};
    bool skipped[BLOCK] = {false};
    for (int k = 0; job->skips_missing && k < job->input_count; k++) {
        TRY(read_reals(ctx, job, &job->inputs[k], fit, first, count, values));
        for (int64_t i = 0; i < count; i++)
            skipped[i] |= isnan(values[i]);
    }
    for (int k = 0; k < job->input_count; k++) {
        TRY(read_reals(ctx, job, &job->inputs[k], fit, first, count, values));
        for (int64_t i = 0; i < count; i++) {
            const char *fault = skipped[i] ? NULL : fault_of(job, k, values[i]);
            if (fault)
                return FAIL_AT(OPTGPU_INVALID_DATA, first + i,
                               "%.60s %s in data row %" PRId64 " (index %" PRId64 ")", job->inputs[k].name,
                               fault, first + i + 1, first + i);
            *used += k == 0 && !skipped[i];
        }
    }
    return OPTGPU_OK;
}

static optgpu_status check_start(const optgpu_model *model, int j, double start, double lower, double upper) {
    char name[NAME_BYTES];
    if (model->names)
        (void)snprintf(name, sizeof name, "'%.60s'", model->names[j]);
    else
        (void)snprintf(name, sizeof name, "the parameter at index %d", j);
    if (!isfinite(start))
        return FAIL(OPTGPU_INVALID_DATA, "the start value of %s is not finite", name);
    if (isnan(lower) || isnan(upper))
        return FAIL(OPTGPU_INVALID_DATA, "the %s bound of %s is NaN; infinity means no bound",
                    isnan(lower) ? "lower" : "upper", name);
    if (lower > upper)
        return FAIL(OPTGPU_INVALID_DATA, "the lower bound of %s, %g, is above its upper bound, %g", name, lower,
                    upper);
    if (start < lower || start > upper)
        return FAIL(OPTGPU_INVALID_DATA, "the start value of %s, %g, is %s bound, %g", name, start,
                    start < lower ? "below its lower" : "above its upper", start < lower ? lower : upper);
    return OPTGPU_OK;
}

/* Checks at most BLOCK of them, and adds those that are free to *free_count. */
static optgpu_status check_parameters(optgpu_context *ctx, const fit_job *job, int64_t fit, int first,
                                      int *free_count) {
    const int count = (int)smaller(BLOCK, job->model->parameter_count - first);
    double start[BLOCK] = {0}, lower[BLOCK], upper[BLOCK];
    int32_t fixed[BLOCK] = {0};
    for (int j = 0; j < count; j++) {
        lower[j] = -(double)INFINITY;
        upper[j] = (double)INFINITY;
    }
    TRY(read_reals(ctx, job, &job->results[RESULT_PARAMETERS], fit, first, count, start));
    TRY(read_reals(ctx, job, &job->limits[LIMIT_LOWER], fit, first, count, lower));
    TRY(read_reals(ctx, job, &job->limits[LIMIT_UPPER], fit, first, count, upper));
    const int32_t *all_fixed = job_array_at(job, &job->limits[LIMIT_FIXED], fit);
    if (all_fixed)
        TRY(optgpu_copy(ctx, fixed, all_fixed + first, count * (int64_t)sizeof *fixed));
    for (int j = 0; j < count; j++) {
        TRY(check_start(job->model, first + j, start[j], lower[j], upper[j]));
        *free_count += !fixed[j] && lower[j] != upper[j];
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_diagnose_data(optgpu_context *ctx, const fit_job *job, int64_t fit) {
    const int64_t points = job_points_of(job, fit);
    int64_t used = job_has_observations(job) ? 0 : points;
    int free_count = 0;
    for (int64_t first = 0; first < points; first += BLOCK)
        TRY(check_block(ctx, job, fit, first, smaller(BLOCK, points - first), &used));
    for (int first = 0; first < job->model->parameter_count; first += BLOCK)
        TRY(check_parameters(ctx, job, fit, first, &free_count));
    if (used == 0 || used < free_count)
        return FAIL(OPTGPU_INVALID_DATA,
                    "the number of points%s is %" PRId64 ", too few to determine %d free parameters",
                    used < points ? " that are not missing" : "", used, free_count);
    return FAIL(OPTGPU_INVALID_DATA, "its data are invalid");
}

optgpu_status optgpu_diagnose_tables(optgpu_context *ctx, const fit_job *job) {
    double values[BLOCK] = {0};
    for (const job_array *table = job->tables; table < job->tables + job->model->table_count; table++) {
        for (int64_t first = 0; first < table->elements; first += BLOCK) {
            const int64_t count = smaller(BLOCK, table->elements - first);
            TRY(read_reals(ctx, job, table, 0, first, count, values));
            for (int64_t i = 0; i < count; i++)
                if (!isfinite(values[i]))
                    return FAIL(OPTGPU_INVALID_DATA, "the table '%.60s' is not finite at index %" PRId64,
                                table->name, first + i);
        }
    }
    return OPTGPU_OK;
}
