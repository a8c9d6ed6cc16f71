/* Writes a finished fit to the caller's arrays. */
#ifndef OPTGPU_OPTIM_ITERATION_RESULTS_H
#define OPTGPU_OPTIM_ITERATION_RESULTS_H

#include "optim/iteration/uncertainty.h"

/* All but the parameters may be null. */
typedef struct {
    GLOBAL real *parameters;
    GLOBAL int *states;
    GLOBAL int *iterations;
    GLOBAL int *ranks;
    GLOBAL real *costs;
    GLOBAL int64_t *freedoms;
    GLOBAL real *errors;
    GLOBAL real *covariances;
    GLOBAL int *parameter_states;
} fit_outputs;

INLINE real cost_without_unit(const fit_progress *fit) {
    return fit->unit == 1 ? fit->cost : fit->cost / fit->unit / fit->unit;
}

INLINE void fit_store(int n, fit_progress *fit, const fit_outputs *outputs, int64_t index, bool wants_errors) {
    UNROLL
    for (int j = 0; j < n; j++)
        outputs->parameters[index * n + j] = fit->best[j];
    if (outputs->states)
        outputs->states[index] = fit->state;
    if (outputs->iterations)
        outputs->iterations[index] = fit->iterations;
    if (outputs->ranks)
        outputs->ranks[index] = fit->rank;
    if (outputs->costs)
        outputs->costs[index] = was_fitted(fit) ? cost_without_unit(fit) : (real)NAN;
    if (!wants_errors)
        return;
    if (outputs->freedoms)
        outputs->freedoms[index] = was_fitted(fit) ? degrees_of_freedom(n, fit) : 0;
    store_uncertainty(n, fit, outputs->errors ? outputs->errors + index * n : 0,
                      outputs->covariances ? outputs->covariances + index * n * n : 0,
                      outputs->parameter_states ? outputs->parameter_states + index * n : 0);
}

#endif
