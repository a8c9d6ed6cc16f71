/* optgpu_fit_run: checks the call, picks the device and turns the outcome into a status. */
#include "core/error.h"
#include "gpu/context.h"
#include "optim/cpu/solve.h"
#include "optim/plan.h"
#include "optim/report.h"

#include <omp.h>

/* Under "auto", host work goes to the GPU from these sizes on. A CPU finishes less in the time that
 * starting a GPU and compiling take, and a fit occupies at most one of a GPU's compute units. */
enum { FEWEST_FITS_FOR_GPU = 64, FEWEST_POINTS_FOR_GPU = 1 << 22 };

static optgpu_status check_array(const job_array *array, int64_t fits) {
    int64_t extent = 0;
    if (__builtin_mul_overflow(fits - 1, array->stride, &extent) ||
        __builtin_add_overflow(extent, array->elements, &extent) ||
        __builtin_mul_overflow(extent, array->element_bytes, &extent))
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "fits, points and stride make the array '%.60s' larger than any memory", array->name);
    if ((uintptr_t)array->values % (uintptr_t)array->element_bytes != 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "the array '%.60s' is not aligned for its type", array->name);
    return OPTGPU_OK;
}

static optgpu_status describe_inputs(const optgpu_fit *fit, const fit_job *job) {
    const int variables = fit->model->variable_count;
    for (int k = 0; k < job->input_count; k++) {
        const char *name = k < variables    ? optgpu_model_variable_name(fit->model, k)
                           : k == variables ? fit->observed_name
                                            : "sigma";
        if (!fit->inputs[k].values && k < variables)
            return FAIL(OPTGPU_INVALID_ARGUMENT,
                        "the formula's '%.60s' has no values; bind it with optgpu_fit_set_variable, or list it "
                        "as a parameter",
                        name);
        if (!fit->inputs[k].values)
            return FAIL(OPTGPU_INVALID_ARGUMENT, "OPTGPU_IN_OBSERVED is not bound; use optgpu_fit_set_input");
        const int64_t stride = job->fits > 1 ? fit->inputs[k].stride : job->points;
        job->inputs[k] =
            (job_array){name, (char *)fit->inputs[k].values, type_bytes(fit->type), job->points, stride, false};
    }
    return OPTGPU_OK;
}

static void describe_results(const optgpu_fit *fit, const fit_job *job, void *parameters) {
    static const char *const names[RESULT_COUNT] = {"state", "iterations", "rank",
                                                    "cost",  "stderr",     "parameters"};
    for (int k = 0; k < RESULT_COUNT; k++) {
        const int64_t bytes = k < OPTGPU_OUT_COST ? (int64_t)sizeof(int32_t) : type_bytes(fit->type);
        const int64_t elements = k < OPTGPU_OUT_STDERR ? 1 : fit->model->parameter_count;
        void *values = k == RESULT_PARAMETERS ? parameters : fit->outputs[k];
        job->results[k] = (job_array){names[k], values, bytes, elements, elements, false};
    }
}

static optgpu_status describe_job(optgpu_fit *fit, int64_t fits, int64_t points, void *parameters,
                                  fit_job *job) {
    const int variables = fit->model->variable_count;
    const bool weighted = fit->inputs[variables + OPTGPU_IN_SIGMA].values != NULL;
    const int input_count = variables + (weighted ? 2 : 1);
    *job = (fit_job){.model = fit->model,
                     .type = fit->type,
                     .fits = fits,
                     .points = points,
                     .weighted = weighted,
                     .input_count = input_count,
                     .inputs = fit->arrays,
                     .results = fit->arrays + input_count,
                     .quick = &fit->quick[weighted],
                     .careful = &fit->careful,
                     .settings = fit->settings,
                     .threads_per_fit = fit->threads_per_fit,
                     .cpu_threads = fit->cpu_threads > 0 ? fit->cpu_threads : omp_get_max_threads()};
    TRY(describe_inputs(fit, job));
    describe_results(fit, job, parameters);
    for (int k = 0; k < job_array_count(job); k++)
        TRY(check_array(&job->inputs[k], fits));
    return job->quick->code
               ? OPTGPU_OK
               : optgpu_program_build(&fit->quick[weighted], fit->model, fit->type, FORM_QUICK, weighted);
}

/* Leaves *gpu NULL for the CPU. */
static optgpu_status choose_device(optgpu_context *ctx, const fit_job *job, gpu_session **gpu) {
    bool any_on_device = false;
    for (int k = 0; k < job_array_count(job); k++) {
        job_array *array = &job->inputs[k];
        TRY(optgpu_context_locate(ctx, array->name, array->values, &array->on_device));
        any_on_device |= array->on_device;
    }
    const bool large = job->fits >= FEWEST_FITS_FOR_GPU && job->points >= FEWEST_POINTS_FOR_GPU / job->fits;
    const bool suits_gpu = (large || any_on_device) && job->model->parameter_count <= MOST_KERNEL_PARAMETERS;
    *gpu = optgpu_context_choose(ctx, suits_gpu, job->type);
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_run(optgpu_fit *fit, int64_t fits, int64_t points, void *parameters) {
    REQUIRE_POINTER(fit);
    REQUIRE_NOT_NEGATIVE(fits);
    REQUIRE_NOT_NEGATIVE(points);
    if (fits == 0)
        return OPTGPU_OK;
    REQUIRE_POINTER(parameters);
    if (points < fit->model->parameter_count)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "points is %" PRId64 ", too few to determine %d parameters",
                    points, fit->model->parameter_count);
    fit_job job;
    gpu_session *gpu = NULL;
    TRY(describe_job(fit, fits, points, parameters, &job));
    TRY(choose_device(fit->ctx, &job, &gpu));
    /* Work that is still queued may be writing this call's host arrays. */
    TRY(optgpu_synchronize(fit->ctx));

    fit_failures failures = {0};
    TRY(gpu ? optgpu_fit_on_gpu(gpu, &job, &fit->kernel, &failures)
            : optgpu_fit_on_cpu(fit->ctx, &job, &failures));
    return optgpu_report_failures(fit->ctx, &job, &failures);
}
