#include "optim/cpu/solve.h"

#include "core/error.h"

#include <stdlib.h>

static optgpu_status copy_arrays(optgpu_context *ctx, const fit_job *to, const fit_job *from, bool results) {
    for (int k = 0; k < job_array_count(from); k++) {
        const job_array *array = &from->inputs[k];
        if (array->on_device && (results ? array->is_written : array->is_read))
            TRY(optgpu_copy(ctx, job_array_at(to, &to->inputs[k], 0), job_array_at(from, array, 0),
                            job_array_span(from, array)));
    }
    return OPTGPU_OK;
}

static optgpu_status work_on_copy(optgpu_context *ctx, cpu_task *task, const fit_job *job, const fit_job *copy,
                                  job_outcome *outcome) {
    for (int k = 0; k < job_array_count(job); k++) {
        job_array *array = &copy->inputs[k];
        *array = job->inputs[k];
        if (!array->on_device)
            continue;
        const int64_t unused = array->ragged ? job->offsets[0] * array->element_bytes : 0;
        array->values = malloc((size_t)(unused + job_array_span(job, array)) + 1);
        if (!array->values)
            return FAIL_NO_MEMORY("a copy of a device array");
    }
    TRY(copy_arrays(ctx, copy, job, false));
    TRY(task(copy, outcome));
    return is_refused(job, &outcome->failures) ? OPTGPU_OK : copy_arrays(ctx, job, copy, true);
}

static optgpu_status work_on_host(optgpu_context *ctx, cpu_task *task, const fit_job *job,
                                  job_outcome *outcome) {
    const int count = job_array_count(job);
    job_array *arrays = calloc((size_t)count, sizeof *arrays);
    if (!arrays)
        return FAIL_NO_MEMORY("the fit");
    fit_job copy = *job;
    job_place_arrays(&copy, arrays);
    const optgpu_status status = work_on_copy(ctx, task, job, &copy, outcome);
    for (int k = 0; k < count; k++)
        if (arrays[k].on_device)
            free(arrays[k].values);
    free(arrays);
    return status;
}

optgpu_status optgpu_fit_on_cpu(optgpu_context *ctx, const fit_job *job, job_outcome *outcome) {
#define SOLVERS(isa) {optgpu_cpu_solve_f64_##isa, optgpu_cpu_solve_f32_##isa},
    static cpu_task *const solvers[CPU_ISA_COUNT][2] = { CPU_ISAS(SOLVERS) };
    return work_on_host(ctx, solvers[optgpu_best_isa()][job->type], job, outcome);
}

optgpu_status optgpu_evaluate_on_cpu(optgpu_context *ctx, const fit_job *job) {
#define EVALUATORS(isa) {optgpu_cpu_evaluate_f64_##isa, optgpu_cpu_evaluate_f32_##isa},
    static cpu_task *const evaluators[CPU_ISA_COUNT][2] = { CPU_ISAS(EVALUATORS) };
    return work_on_host(ctx, evaluators[optgpu_best_isa()][job->type], job, &(job_outcome){0});
}
