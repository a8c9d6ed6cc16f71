#include "optim/describe.h"

#include "core/addressable.h"
#include "core/error.h"
#include "gpu/context.h"

#include <math.h>
#include <stdlib.h>

enum { OFFSETS_FOR_ONE_THREAD = 1 << 16 };

static const input_binding *binding_of(const optgpu_fit *fit, optgpu_input which) {
    return &fit->inputs[fit->model->variable_count + KEY_INDEX(which)];
}

static job_array array_to_read(const char *name, const void *values, int64_t element_bytes, int64_t elements,
                               int64_t stride) {
    return (job_array){name, (char *)values, element_bytes, elements, stride, .is_read = true};
}

static optgpu_status check_array(optgpu_context *ctx, const fit_job *job, job_array *array) {
    int64_t extent = array->ragged ? job->offsets[job->fits] : 0;
    if ((!array->ragged && (__builtin_mul_overflow(job->fits - 1, array->stride, &extent) ||
                            __builtin_add_overflow(extent, array->elements, &extent))) ||
        extent > MOST_BYTES / array->element_bytes)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "fits, points and stride make the array '%.60s' larger than any memory", array->name);
    if ((uintptr_t)array->values % (uintptr_t)array->element_bytes != 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "the array '%.60s' is not aligned for its type", array->name);
    return optgpu_context_locate(ctx, array->name, array->values, &array->on_device);
}

/* Also lowers the job's `points` to the longest fit's. */
static optgpu_status check_offsets(fit_job *job) {
    const int64_t *offsets = job->offsets;
    if (offsets[0] < 0)
        return FAIL_AT(OPTGPU_INVALID_ARGUMENT, 0, "offsets[0] is %" PRId64 ", but must not be negative",
                       offsets[0]);
    int64_t longest = 0, fault = job->fits;
#pragma omp parallel for num_threads(job->cpu_threads) if (job->fits > OFFSETS_FOR_ONE_THREAD) \
    reduction(max \
              : longest) reduction(min \
                                   : fault)
    for (int64_t i = 0; i < job->fits; i++) {
        const int64_t length =
            offsets[i] >= 0 && offsets[i + 1] >= offsets[i] ? offsets[i + 1] - offsets[i] : -1;
        longest = larger(longest, length);
        fault = length < 0 || length > job->points ? smaller(fault, i) : fault;
    }
    if (fault < job->fits)
        return FAIL_AT(OPTGPU_INVALID_ARGUMENT, fault,
                       "the offsets go from %" PRId64 " to %" PRId64 " at index %" PRId64
                       ", but a fit has from 0 to `points`, which is %" PRId64,
                       offsets[fault], offsets[fault + 1], fault, job->points);
    job->points = longest;
    return OPTGPU_OK;
}

static optgpu_status describe_offsets(optgpu_fit *fit, fit_job *job) {
    job_array *array = &job->limits[LIMIT_OFFSETS];
    job->offsets = binding_of(fit, OPTGPU_IN_OFFSETS)->values;
    *array = array_to_read("offsets", job->offsets, sizeof *job->offsets, 2, 1);
    if (!job->offsets)
        return OPTGPU_OK;
    TRY(check_array(fit->ctx, job, array));
    if (array->on_device) {
        const int64_t bytes = job_array_span(job, array);
        int64_t *copy = realloc(fit->offsets, (size_t)bytes);
        if (!copy)
            return FAIL_NO_MEMORY("a copy of the offsets");
        job->offsets = fit->offsets = copy;
        TRY(optgpu_copy(fit->ctx, copy, array->values, bytes));
    }
    return check_offsets(job);
}

static optgpu_status describe_inputs(const optgpu_fit *fit, const fit_job *job) {
    const int variables = fit->model->variable_count;
    for (int k = 0; k < job->input_count; k++) {
        const input_binding *bound = &fit->inputs[k];
        const char *name = k < variables    ? optgpu_model_variable_name(fit->model, k)
                           : k == variables ? fit->names.observed
                                            : "sigma";
        if (!bound->values && k < variables)
            return FAIL(OPTGPU_INVALID_ARGUMENT,
                        "the formula's '%.60s' has no values; bind it with optgpu_fit_set_variable, or list it "
                        "as a parameter",
                        name);
        if (!bound->values)
            return FAIL(OPTGPU_INVALID_ARGUMENT, "OPTGPU_IN_OBSERVED is not bound; use optgpu_fit_set_input");
        const bool ragged = job->offsets && bound->stride != 0;
        const int64_t stride = ragged || (job->fits == 1 && !job->offsets) ? job->points : bound->stride;
        job->inputs[k] = array_to_read(name, bound->values, type_bytes(fit->type), job->points, stride);
        job->inputs[k].ragged = ragged;
    }
    return OPTGPU_OK;
}

static optgpu_status describe_tables(const optgpu_fit *fit, const fit_job *job) {
    for (int k = 0; k < fit->model->table_count; k++) {
        const char *name = fit->model->table_names[k];
        if (!fit->tables[k].values)
            return FAIL(OPTGPU_INVALID_ARGUMENT,
                        "the formula's table '%.60s' has no values; bind it with optgpu_fit_set_table", name);
        job->tables[k] =
            array_to_read(name, fit->tables[k].values, type_bytes(fit->type), fit->tables[k].length, 0);
    }
    return OPTGPU_OK;
}

static void describe_limits(const optgpu_fit *fit, const fit_job *job, bool used) {
    static const char *const names[] = {"lower", "upper", "fixed"};
    for (int k = 0; k < COUNT_OF(names); k++) {
        const input_binding *bound = binding_of(fit, (optgpu_input)(OPTGPU_IN_LOWER + k));
        job->limits[k] = array_to_read(names[k], used ? bound->values : NULL,
                                       k == LIMIT_FIXED ? (int64_t)sizeof(int32_t) : type_bytes(fit->type),
                                       fit->model->parameter_count, job->fits > 1 ? bound->stride : 0);
    }
}

static void describe_results(const optgpu_fit *fit, const fit_job *job, void *const *outputs, void *parameters,
                             bool only_evaluates) {
    const int64_t n = job->model->parameter_count, real_bytes = type_bytes(job->type);
    const job_array kinds[RESULT_COUNT] = {
        [OPTGPU_OUT_STATE] = {"state", .element_bytes = sizeof(int32_t), 1},
        [OPTGPU_OUT_ITERATIONS] = {"iterations", .element_bytes = sizeof(int32_t), 1},
        [OPTGPU_OUT_RANK] = {"rank", .element_bytes = sizeof(int32_t), 1},
        [OPTGPU_OUT_COST] = {"cost", .element_bytes = real_bytes, 1},
        [OPTGPU_OUT_STDERR] = {fit->names.errors, .element_bytes = real_bytes, n},
        [OPTGPU_OUT_COVARIANCE] = {"covariance", .element_bytes = real_bytes, n * n},
        [OPTGPU_OUT_RESIDUALS] = {only_evaluates ? "values" : "residuals", .element_bytes = real_bytes,
                                  job->points, .ragged = job->offsets != NULL},
        [OPTGPU_OUT_PARAMETER_STATE] = {"parameter state", .element_bytes = sizeof(int32_t), n},
        [OPTGPU_OUT_FREEDOM] = {"freedom", .element_bytes = sizeof(int64_t), 1},
        [RESULT_PARAMETERS] = {fit->names.parameters, .element_bytes = real_bytes, n, .is_read = true}};
    for (int k = 0; k < RESULT_COUNT; k++) {
        job->results[k] = kinds[k];
        job->results[k].values = k == RESULT_PARAMETERS ? parameters : outputs[k];
        job->results[k].stride = kinds[k].elements;
        job->results[k].is_written = true;
    }
}

/* No array's extent bounds this if all fits share their data, or if a callback has them. */
static optgpu_status check_total_points(const fit_job *job) {
    const int64_t total = job->offsets ? job->offsets[job->fits] : saturated_product(job->fits, job->points);
    if (total > MOST_BYTES / type_bytes(job->type))
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "fits is %" PRId64 " and points is %" PRId64
                    ", which make more values than any memory holds",
                    job->fits, job->points);
    return OPTGPU_OK;
}

/* The job has its sizes already. */
static optgpu_status describe_arrays(optgpu_fit *fit, void *const *outputs, void *parameters,
                                     bool only_evaluates, fit_job *job) {
    atomic_store(&fit->model_has_stopped, false);
    job->model_has_stopped = &fit->model_has_stopped;
    job->model = fit->model;
    job->type = fit->type;
    job->differences = (optgpu_differences)fit->differences;
    job->model_precision = fmax(job_has_callback(job) ? fit->model_precision : 0,
                                fit->type == OPTGPU_F64 ? DBL_EPSILON : (double)FLT_EPSILON);
    job->cpu_threads = threads_of(fit);
    job_place_arrays(job, fit->arrays);
    /* Work that is still queued may be writing this call's host arrays. */
    TRY(optgpu_synchronize(fit->ctx));
    TRY(describe_offsets(fit, job));
    TRY(describe_inputs(fit, job));
    TRY(describe_tables(fit, job));
    describe_limits(fit, job, !only_evaluates);
    describe_results(fit, job, outputs, parameters, only_evaluates);
    for (int k = 0; k < job_array_count(job); k++)
        if (job->inputs[k].values)
            TRY(check_array(fit->ctx, job, &job->inputs[k]));
    TRY(check_total_points(job));
    if (!outputs[OPTGPU_OUT_RESIDUALS] || fit->value.code || job_has_callback(job))
        return OPTGPU_OK;
    return optgpu_program_build(&fit->value, fit->model, fit->type, FORM_VALUE, true);
}

static bool gives_residuals(const optgpu_fit *fit) {
    return fit->model->evaluate && !binding_of(fit, OPTGPU_IN_OBSERVED)->values;
}

/* Where the counts may differ from fit to fit, too few points are a fault in that fit's data. */
static optgpu_status check_problem(const optgpu_fit *fit, int64_t points) {
    const int n = fit->model->parameter_count;
    const bool may_fix = binding_of(fit, OPTGPU_IN_FIXED)->values ||
                         (binding_of(fit, OPTGPU_IN_LOWER)->values && binding_of(fit, OPTGPU_IN_UPPER)->values);
    if (n == 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "the model has no parameters to fit");
    const bool may_vary = may_fix || binding_of(fit, OPTGPU_IN_OFFSETS)->values;
    if (!fit->exchange && (points == 0 || (points < n && !may_vary)))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "points is %" PRId64 ", too few to determine %d parameters",
                    points, n);
    if (fit->loss == OPTGPU_LOSS_POISSON && binding_of(fit, OPTGPU_IN_SIGMA)->values)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "the Poisson loss takes no sigma, since the model itself is the variance of a count");
    if (!gives_residuals(fit))
        return OPTGPU_OK;
    if (binding_of(fit, OPTGPU_IN_SIGMA)->values)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "OPTGPU_IN_SIGMA is bound without OPTGPU_IN_OBSERVED; bind both, "
                                             "or let the callback weight its residuals");
    if (fit->loss == OPTGPU_LOSS_POISSON)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "the Poisson loss needs counts in OPTGPU_IN_OBSERVED");
    return OPTGPU_OK;
}

optgpu_status optgpu_describe_fit(optgpu_fit *fit, int64_t fits, int64_t points, void *parameters,
                                  fit_job *job) {
    TRY(check_problem(fit, points));
    const bool weighted = binding_of(fit, OPTGPU_IN_SIGMA)->values != NULL;
    *job = (fit_job){.fits = fits,
                     .points = points,
                     .weighted = weighted,
                     .skips_missing = fit->skips_missing,
                     .loss = fit->loss,
                     .loss_scale = fit->loss_scale,
                     .input_count = gives_residuals(fit) ? 0 : fit->model->variable_count + (weighted ? 2 : 1),
                     .quick = &fit->quick[weighted],
                     .careful = &fit->careful,
                     .value = &fit->value,
                     .muted_by = fit->muted_by,
                     .settings = fit->settings,
                     .threads_per_fit = fit->threads_per_fit,
                     .progress = fit->progress,
                     .progress_user = fit->progress_user,
                     .path = (optgpu_path)fit->path,
                     .device_memory_limit = fit->device_memory_limit,
                     .mixed_type = fit->mixed_type,
                     .scaler = fit->scaler,
                     .statistics = fit->statistics,
                     .exchange = fit->exchange};
    TRY(describe_arrays(fit, fit->outputs, parameters, false, job));
    return job->quick->code || job_has_callback(job)
               ? OPTGPU_OK
               : optgpu_program_build(&fit->quick[weighted], fit->model, fit->type, FORM_QUICK, weighted);
}

optgpu_status optgpu_describe_evaluation(optgpu_fit *fit, int64_t fits, int64_t points, const void *parameters,
                                         void *values, fit_job *job) {
    void *const outputs[RESULT_PARAMETERS] = {[OPTGPU_OUT_RESIDUALS] = values};
    *job = (fit_job){.fits = fits,
                     .points = points,
                     .input_count = fit->model->variable_count,
                     .value = &fit->value,
                     .device_memory_limit = fit->device_memory_limit};
    return describe_arrays(fit, outputs, fit->model->parameter_count > 0 ? (void *)parameters : NULL, true,
                           job);
}

optgpu_status optgpu_describe_check(optgpu_fit *fit, int64_t fits, int64_t points, const void *parameters,
                                    fit_job *job) {
    void *const outputs[RESULT_PARAMETERS] = {0};
    *job = (fit_job){.fits = fits, .points = points};
    TRY(describe_arrays(fit, outputs, (void *)parameters, false, job));
    job->results[RESULT_PARAMETERS].is_written = false;
    return OPTGPU_OK;
}
