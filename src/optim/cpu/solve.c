#include "optim/cpu/solve.h"

#include "core/error.h"

#include <stdlib.h>
#include <string.h>

static optgpu_status solve_on_host(const fit_job *job, fit_failures *failures) {
#define SOLVERS(isa) {optgpu_cpu_solve_f64_##isa, optgpu_cpu_solve_f32_##isa},
    static cpu_solver *const solvers[CPU_ISA_COUNT][2] = { CPU_ISAS(SOLVERS) };
    return solvers[optgpu_best_isa()][job->type](job, failures);
}

static optgpu_status solve_on_copies(optgpu_context *ctx, const fit_job *job, const fit_job *copy,
                                     fit_failures *failures) {
    for (int k = 0; k < job_array_count(job); k++) {
        const job_array *original = &job->inputs[k];
        if (!original->on_device)
            continue;
        const int64_t bytes = job_array_span(original, job->fits);
        if (!copy->inputs[k].values)
            return FAIL_NO_MEMORY("a copy of a device array");
        if (k < job->input_count || original == &job->results[RESULT_PARAMETERS])
            TRY(optgpu_copy(ctx, copy->inputs[k].values, original->values, bytes));
    }
    TRY(solve_on_host(copy, failures));
    for (int k = 0; k < RESULT_COUNT && !is_refused(job, failures); k++) {
        const job_array *original = &job->results[k];
        if (original->on_device)
            TRY(optgpu_copy(ctx, original->values, copy->results[k].values,
                            job_array_span(original, job->fits)));
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_fit_on_cpu(optgpu_context *ctx, const fit_job *job, fit_failures *failures) {
    const int count = job_array_count(job);
    job_array *arrays = calloc((size_t)count, sizeof *arrays);
    if (!arrays)
        return FAIL_NO_MEMORY("the fit");
    for (int k = 0; k < count; k++) {
        arrays[k] = job->inputs[k];
        if (arrays[k].on_device)
            arrays[k].values = malloc((size_t)job_array_span(&arrays[k], job->fits));
    }
    fit_job copy = *job;
    copy.inputs = arrays;
    copy.results = arrays + job->input_count;
    const optgpu_status status = solve_on_copies(ctx, job, &copy, failures);
    for (int k = 0; k < count; k++)
        if (arrays[k].on_device)
            free(arrays[k].values);
    free(arrays);
    return status;
}
