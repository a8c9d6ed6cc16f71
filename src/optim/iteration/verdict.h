/* When a fit may be called converged. Every test is relative, so none depends on units. */
#ifndef OPTGPU_OPTIM_ITERATION_VERDICT_H
#define OPTGPU_OPTIM_ITERATION_VERDICT_H

#include "optim/iteration/progress.h"

/* A change in the cost by less than this share is not trusted to judge a step. */
#define COST_RESOLUTION BY_PRECISION(1e-10, 1e-5)

/* A residual this close to perpendicular to every column of the Jacobian has no gradient left. */
#define STATIONARY_COSINE BY_PRECISION(1e-6, 1e-4)

/* A column or a parameter has vanished once it has shrunk to this share. */
#define VANISHED BY_PRECISION(1e-5, 1e-2)

/* Rounding is no excuse for an error of more than this share of the data. */
#define LARGEST_EXCUSE REAL(2e-4)

/* The error in the observations, plus the effect of one unit in the last place of each parameter. */
INLINE real estimate_rounding(int n, const fit_progress *fit) {
    real sum = (REAL_EPSILON * fit->data_size) * (REAL_EPSILON * fit->data_size);
    UNROLL
    for (int j = 0; j < n; j++) {
        const real shift = REAL_EPSILON * fit->lengths[j] * fit->best[j];
        sum += shift * shift;
    }
    return quick_sqrt(sum);
}

/* The square of `times` the rounding error, as far as that is excusable. */
INLINE real rounding_level(const fit_progress *fit, real times) {
    real length = times * fit->rounding;
    if (fit->data_size > 0)
        length = real_min(length, LARGEST_EXCUSE * fit->root_points * fit->data_size);
    return length * length + SMALLEST_SUM;
}

/* How much two costs may differ without one point being the better. */
INLINE real cost_blur(const fit_progress *fit) {
    const real level = rounding_level(fit, 4);
    return COST_RESOLUTION * fit->cost + quick_sqrt(fit->cost) * quick_sqrt(level) + level;
}

INLINE bool meets_cost_tolerance(const fit_progress *fit, const fit_settings *settings) {
    return fit->gain <= (real)settings->cost_tolerance * fit->cost + rounding_level(fit, REAL(0.25));
}

/* `trial` holds the undamped step. */
INLINE bool meets_step_tolerance(int n, const fit_progress *fit, const fit_settings *settings) {
    if (settings->step_tolerance == 0)
        return false;
    bool met = true;
    UNROLL
    for (int j = 0; j < n; j++)
        met &= fabs(fit->trial[j]) <= (real)settings->step_tolerance * fabs(fit->best[j]);
    return met;
}

/* Whether what is left to gain is lost in the working precision. */
INLINE bool is_settled(const fit_progress *fit) {
    return fit->gain <= REAL_EPSILON * fit->cost + rounding_level(fit, 1);
}

/* For a fit that no step improves. At a minimum where the Jacobian is singular the undamped step keeps
 * promising a gain, so this looks at the gradient. It leaves the columns' lengths in `lengths`. */
RARE bool looks_stationary(int n, fit_progress *fit) {
    const real residual = quick_sqrt(fit->cost);
    factor_to_triangle(n, fit->factor, fit->tried);
    bool level = true;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        fit->lengths[j] = safe_length(j + 1, &fit->tried[AT(0, j)]);
        /* A parameter that enters squared has a column that vanishes with it, at any angle. */
        const bool turns_at_zero = fit->futile_restarts == 0 && fit->lengths[j] <= VANISHED * fit->scale[j] &&
                                   fabs(fit->best[j]) * fit->scale[j] <= VANISHED * residual;
        level &= turns_at_zero ||
                 fabs(triangle_slope(n, fit->tried, j, fit->lengths[j])) <= STATIONARY_COSINE * residual;
    }
    /* The wide margin is for cancellation inside a formula, which the estimate cannot see. */
    return level || fit->gain <= COST_RESOLUTION * fit->cost + rounding_level(fit, BY_PRECISION(256.0, 4.0));
}

/* A parameter with no effect means a plateau or a saddle as easily as a minimum, unless the fit is exact. */
INLINE int stationary_state(const fit_progress *fit) {
    return fit->has_idle_parameter && fit->cost > rounding_level(fit, 4 * fit->root_points) ? FIT_STALLED
                                                                                            : FIT_CONVERGED;
}

#endif
