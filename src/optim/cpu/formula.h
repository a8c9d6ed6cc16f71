/* A team that gets its rows from a formula. */
#ifndef OPTGPU_OPTIM_CPU_FORMULA_H
#define OPTGPU_OPTIM_CPU_FORMULA_H

#include "optim/cpu/team.h"

typedef struct {
    machine quick, careful;
} machine_pair;

typedef struct {
    row_team team;
    model_table *tables;
    machine_pair *machines; /* for each member */
    real *lane_parameters;  /* LANES for each parameter */
} formula_team;

#define formula_init VARIANT(optgpu_formula_init)
#define formula_release VARIANT(optgpu_formula_release)
#define formula_evaluate VARIANT(optgpu_formula_evaluate)

/* It may be released whether or not this succeeded. */
bool formula_init(formula_team *formula, const fit_job *job, int threads, bool uses_lapack);
void formula_release(formula_team *formula);

/* Evaluates one fit with its points in the lanes. */
void formula_evaluate(formula_team *formula, const evaluation *request);

#endif
