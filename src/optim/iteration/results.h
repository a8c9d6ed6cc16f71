/* Writes a finished fit to the caller's arrays. */
#ifndef OPTGPU_OPTIM_ITERATION_RESULTS_H
#define OPTGPU_OPTIM_ITERATION_RESULTS_H

#include "optim/iteration/progress.h"

/* All but the parameters may be null. */
typedef struct {
    GLOBAL real *parameters;
    GLOBAL int *states;
    GLOBAL int *iterations;
    GLOBAL int *ranks;
    GLOBAL real *costs;
    GLOBAL real *errors;
} fit_outputs;

/* The error of parameter j is the length of row j of R^-1, times the residuals' deviation. */
RARE void store_errors(int n, fit_progress *fit, int64_t points, bool weighted, GLOBAL real *errors) {
    const bool estimable = fit->rank == n && (weighted || points > n);
    const real deviation = weighted ? fit->unit : sqrt(fit->cost / (real)(points - n));
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        real error = (real)NAN;
        if (estimable) {
            fill_reals(n, fit->row, 0);
            fit->row[j] = 1;
            factor_solve_transposed(n, fit->factor, fit->row);
            error = deviation * safe_length(n - j, &fit->row[j]);
        }
        errors[j] = error;
    }
}

INLINE void fit_store(int n, fit_progress *fit, int64_t points, bool weighted, const fit_outputs *outputs,
                      int64_t index) {
    const bool evaluated = fit->state < FIT_NOT_FINITE;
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
        outputs->costs[index] = !evaluated       ? (real)NAN
                                : fit->unit == 1 ? fit->cost
                                                 : fit->cost / fit->unit / fit->unit;
    if (outputs->errors)
        store_errors(n, fit, points, weighted, outputs->errors + index * n);
}

#endif
