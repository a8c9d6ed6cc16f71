#include "optim/cpu/solve.h"

#include "optim/mirror.h"

static optgpu_status solve(void *user, const fit_job *job, job_outcome *outcome) {
    (void)user;
#define SOLVERS(isa) {optgpu_cpu_solve_f64_##isa, optgpu_cpu_solve_f32_##isa},
    static cpu_task *const solvers[CPU_ISA_COUNT][2] = { CPU_ISAS(SOLVERS) };
    return solvers[optgpu_best_isa()][job->type](job, outcome);
}

static optgpu_status evaluate(void *user, const fit_job *job, job_outcome *outcome) {
    (void)user;
#define EVALUATORS(isa) {optgpu_cpu_evaluate_f64_##isa, optgpu_cpu_evaluate_f32_##isa},
    static cpu_task *const evaluators[CPU_ISA_COUNT][2] = { CPU_ISAS(EVALUATORS) };
    return evaluators[optgpu_best_isa()][job->type](job, outcome);
}

optgpu_status optgpu_fit_on_cpu(optgpu_context *ctx, const fit_job *job, job_outcome *outcome) {
    return optgpu_work_on_mirror(ctx, job, true, solve, NULL, outcome);
}

optgpu_status optgpu_evaluate_on_cpu(optgpu_context *ctx, const fit_job *job) {
    return optgpu_work_on_mirror(ctx, job, true, evaluate, NULL, &(job_outcome){0});
}

optgpu_status optgpu_open_cpu_evaluator(evaluator **model, const fit_job *job, row_source *rows) {
#define FOR_FORMULAS(isa) {optgpu_open_formula_evaluator_f64_##isa, optgpu_open_formula_evaluator_f32_##isa},
#define FOR_SOURCES(isa) {optgpu_open_source_evaluator_f64_##isa, optgpu_open_source_evaluator_f32_##isa},
    static evaluator_opener *const for_formulas[CPU_ISA_COUNT][2] = { CPU_ISAS(FOR_FORMULAS) };
    static evaluator_opener *const for_sources[CPU_ISA_COUNT][2] = { CPU_ISAS(FOR_SOURCES) };
    return (rows ? for_sources : for_formulas)[optgpu_best_isa()][job->type](model, job, rows);
}
