/* Evaluates a formula for the lockstep driver. */
#include "core/error.h"
#include "optim/cpu/evaluators.h"
#include "optim/cpu/formula.h"
#include "optim/cpu/solve.h"

#include <omp.h>

typedef struct {
    cpu_evaluator cpu;
    formula_team teams[];
} formula_evaluator;

static optgpu_status evaluate(evaluator *base, evaluation *list, int64_t count) {
    formula_evaluator *self = (formula_evaluator *)base;
    if (self->cpu.teams == 1) {
        for (int64_t k = 0; k < count; k++)
            formula_evaluate(self->teams, &list[k]);
        return OPTGPU_OK;
    }
#pragma omp parallel for num_threads(self->cpu.teams) schedule(guided)
    for (int64_t k = 0; k < count; k++)
        formula_evaluate(&self->teams[omp_get_thread_num()], &list[k]);
    return OPTGPU_OK;
}

static void close_evaluator(evaluator *base) {
    formula_evaluator *self = (formula_evaluator *)base;
    for (int k = 0; k < self->cpu.teams; k++)
        formula_release(&self->teams[k]);
    free(self);
}

optgpu_status VARIANT(optgpu_open_formula_evaluator)(evaluator **model, const fit_job *job, row_source *rows) {
    (void)rows;
    const cpu_evaluator cpu = plan_cpu_evaluator(job, false);
    formula_evaluator *self = allocate_cleared(sizeof *self + (size_t)cpu.teams * sizeof *self->teams);
    if (!self)
        return FAIL_NO_MEMORY("the fit's workspace");
    self->cpu = cpu;
    *model = &self->cpu.base;
    (*model)->evaluate = evaluate;
    (*model)->close = close_evaluator;
    for (int k = 0; k < cpu.teams; k++)
        if (!formula_init(&self->teams[k], job, cpu.team_size, cpu.uses_lapack))
            return FAIL_NO_MEMORY("the fit's workspace");
    return OPTGPU_OK;
}
