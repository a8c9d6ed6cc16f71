/* The CPU path. */
#ifndef OPTGPU_OPTIM_CPU_SOLVE_H
#define OPTGPU_OPTIM_CPU_SOLVE_H

#include "core/isa.h"
#include "optim/lockstep/rows.h"

/* Does a job whose arrays are all in host memory. */
typedef optgpu_status cpu_task(const fit_job *job, job_outcome *outcome);

#define DECLARE_CPU_TASKS(isa) \
    cpu_task optgpu_cpu_solve_f64_##isa, optgpu_cpu_solve_f32_##isa, optgpu_cpu_evaluate_f64_##isa, \
        optgpu_cpu_evaluate_f32_##isa;
CPU_ISAS(DECLARE_CPU_TASKS)

typedef optgpu_status evaluator_opener(evaluator **model, const fit_job *job, row_source *rows);

#define DECLARE_CPU_OPENERS(isa) \
    evaluator_opener optgpu_open_formula_evaluator_f64_##isa, optgpu_open_formula_evaluator_f32_##isa, \
        optgpu_open_source_evaluator_f64_##isa, optgpu_open_source_evaluator_f32_##isa;
CPU_ISAS(DECLARE_CPU_OPENERS)

/* These do any job, on host copies of the arrays that are in device memory. */
optgpu_status optgpu_fit_on_cpu(optgpu_context *ctx, const fit_job *job, job_outcome *outcome);
optgpu_status optgpu_evaluate_on_cpu(optgpu_context *ctx, const fit_job *job);

/* For the lockstep driver, on a job whose arrays are all in host memory. `rows` is NULL for a formula. */
optgpu_status optgpu_open_cpu_evaluator(evaluator **model, const fit_job *job, row_source *rows);

#endif
