/* The CPU's evaluators for the lockstep driver, and what they have in common. */
#ifndef OPTGPU_OPTIM_CPU_EVALUATORS_H
#define OPTGPU_OPTIM_CPU_EVALUATORS_H

#include "optim/cpu/data.h"

/* Either each thread is a team that takes whole fits, or one team shares each fit. */
typedef struct {
    evaluator base;
    const fit_job *job;
    int teams, team_size;
    bool uses_lapack;
    bool shared_inputs_are_valid;
} cpu_evaluator;

#define plan_cpu_evaluator VARIANT(optgpu_plan_cpu_evaluator)

/* Sets all but `evaluate` and `close`. */
cpu_evaluator plan_cpu_evaluator(const fit_job *job, bool must_share_fits);

#endif
