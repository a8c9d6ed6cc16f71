#include "optim/report.h"

#include "core/error.h"

#include <math.h>
#include <stdio.h>

_Static_assert(FIT_CONVERGED == (int)OPTGPU_STATE_CONVERGED &&
                   FIT_ITERATION_LIMIT == (int)OPTGPU_STATE_ITERATION_LIMIT &&
                   FIT_STALLED == (int)OPTGPU_STATE_STALLED && FIT_NOT_FINITE == (int)OPTGPU_STATE_NOT_FINITE &&
                   FIT_INVALID_DATA == (int)OPTGPU_STATE_INVALID_DATA,
               "the iteration writes public states");

static const struct {
    const char *name;
    const char *meaning;
} states[] = {
    {"converged", ""},
    {"iteration limit", "it reached the iteration limit; try a better start or raise OPTGPU_MAX_ITERATIONS"},
    {"stalled", "it stalled where no step lowers the cost or a parameter has no effect; try a better start"},
    {"not finite", "the model, a derivative or the cost is not finite at the start values"},
    {"invalid data", "its data are invalid"}};

const char *optgpu_fit_state_name(int32_t state) {
    return state >= 0 && state < COUNT_OF(states) ? states[state].name : "unknown";
}

enum { BLOCK = 1024 };

static const char *fault_of(double value, bool is_sigma, optgpu_type type) {
    if (!isfinite(value))
        return "is not finite";
    if (is_sigma && value <= 0)
        return "is not positive";
    if (is_sigma && (type == OPTGPU_F64 ? isinf(1 / value) : isinf(1 / (float)value)))
        return "is too small to divide by";
    return NULL;
}

/* Finds an array's first bad value in one fit, wherever the array is. *fault stays NULL if there is none. */
static optgpu_status find_fault(optgpu_context *ctx, const fit_job *job, const job_array *array, int64_t fit,
                                const char **fault, int64_t *position) {
    const bool is_sigma = job->weighted && array == &job->inputs[job->input_count - 1];
    union {
        double f64[BLOCK];
        float f32[BLOCK];
    } block;
    for (int64_t first = 0; first < array->elements; first += BLOCK) {
        const int64_t count = smaller(BLOCK, array->elements - first);
        const char *from = array->values + (fit * array->stride + first) * array->element_bytes;
        TRY(optgpu_copy(ctx, &block, from, count * array->element_bytes));
        for (int64_t i = 0; i < count; i++) {
            *fault =
                fault_of(job->type == OPTGPU_F64 ? block.f64[i] : (double)block.f32[i], is_sigma, job->type);
            *position = first + i;
            if (*fault)
                return OPTGPU_OK;
        }
    }
    return OPTGPU_OK;
}

/* Returns OPTGPU_INVALID_DATA unless reading the arrays fails. */
static optgpu_status explain_invalid_data(optgpu_context *ctx, const fit_job *job, int64_t fit) {
    const char *fault = NULL;
    int64_t position = 0;
    for (int k = 0; k < job->input_count; k++) {
        TRY(find_fault(ctx, job, &job->inputs[k], fit, &fault, &position));
        if (fault)
            return FAIL_AT(OPTGPU_INVALID_DATA, position,
                           "%.60s %s in data row %" PRId64 " (index %" PRId64 ")", job->inputs[k].name, fault,
                           position + 1, position);
    }
    TRY(find_fault(ctx, job, &job->results[RESULT_PARAMETERS], fit, &fault, &position));
    if (fault)
        return FAIL(OPTGPU_INVALID_DATA, "the start value of '%.60s' %s", job->model->names[position], fault);
    return FAIL(OPTGPU_INVALID_DATA, "%s", states[FIT_INVALID_DATA].meaning);
}

optgpu_status optgpu_report_failures(optgpu_context *ctx, const fit_job *job, const fit_failures *failures) {
    if (failures->count == 0)
        return OPTGPU_OK;
    const char *cause = states[failures->first_state].meaning;
    if (failures->first_state == FIT_INVALID_DATA) {
        const optgpu_status status = explain_invalid_data(ctx, job, failures->first);
        if (status != OPTGPU_INVALID_DATA || is_refused(job, failures))
            return status;
        cause = optgpu_last_error();
    }
    if (job->fits == 1)
        return FAIL_AT(OPTGPU_NOT_CONVERGED, 0, "the fit did not converge: %s", cause);
    return FAIL_AT(OPTGPU_NOT_CONVERGED, failures->first,
                   "%" PRId64 " of %" PRId64 " fits did not converge; the first has index %" PRId64 ": %s",
                   failures->count, job->fits, failures->first, cause);
}
