/* The iteration, for the host and for kernels. It allocates nothing and never calls the model:
 *
 *     put the start in fit.trial; fit_begin(...);
 *     while (fit.state == FIT_RUNNING) { evaluate as progress.h says; fit_advance(...); }
 */
#ifndef OPTGPU_OPTIM_ITERATION_ITERATION_H
#define OPTGPU_OPTIM_ITERATION_ITERATION_H

#include "optim/iteration/rank.h"
#include "optim/iteration/step.h"
#include "optim/iteration/verdict.h"

/* A step is accepted if it delivers this share of what it promised. */
#define ACCEPTED_SHARE REAL(1e-4)

/* Polishing goes on while each step leaves at most this share of the gain. */
#define POLISH_CONTRACTION REAL(0.9)

/* Residuals of data that are this small or large cannot be squared safely. */
#define SMALL_DATA BY_PRECISION(1e-100, 1e-8)
#define LARGE_DATA BY_PRECISION(1e100, 1e12)

INLINE bool is_finite(real value) { return fabs(value) <= REAL_MAX; }

/* NaN for a sigma that is not a positive number. */
INLINE real weight_from_sigma(real sigma) {
    return ((sigma > 0) & (sigma <= REAL_MAX)) ? 1 / sigma : (real)NAN;
}

/* Small data are scaled no further than they need, which leaves room for a start that is far too large. */
INLINE real unit_for(real size) {
    if (size > 0 && size < SMALL_DATA)
        return 100 * SMALL_DATA * quick_reciprocal(real_max(size, REAL_MIN));
    return size > LARGE_DATA ? quick_reciprocal(size) : 1;
}

/* `data_size` is the largest magnitude of observed * weight. */
INLINE void fit_begin(int n, fit_progress *fit, int64_t points, bool weighted, bool data_are_valid,
                      real data_size) {
    UNROLL
    for (int j = 0; j < n; j++) {
        data_are_valid &= is_finite(fit->trial[j]);
        fit->best[j] = fit->trial[j];
        fit->scale[j] = 0;
    }
    fit->unit = unit_for(real_min(data_size, REAL_MAX / 4));
    fit->data_size = data_size * fit->unit;
    fit->careful = fit->unit != 1 || data_size == 0;
    fit->root_points = quick_sqrt((real)points);
    fit->largest_excuse = data_size > 0 ? LARGEST_EXCUSE * fit->root_points * fit->data_size : REAL_MAX;
    if (weighted)
        fit->largest_excuse = real_min(fit->largest_excuse, LARGEST_EXCUSE_IN_SIGMAS * fit->unit);
    fit->cost = fit->restart_cost = REAL_MAX;
    fit->gain = fit->rounding = fit->promised = fit->radius = fit->damping = fit->step_length = 0;
    fit->started = fit->polishing = fit->looked_stationary = fit->has_idle_parameter = false;
    fit->may_polish = true;
    fit->iterations = fit->rank = fit->greatest_rank = fit->futile_restarts = fit->blind_steps = 0;
    fit->state = data_are_valid ? FIT_RUNNING : FIT_INVALID_DATA;
}

/* Turns the triangle in `tried` into a factor. Returns its rank, or -1 if it is not finite. */
RARE int factor_carefully(int n, fit_progress *fit) {
    bool finite = true;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        fit->lengths[j] = safe_length(j + 1, &fit->tried[AT(0, j)]);
        finite &= is_finite(4 * fit->lengths[j]);
    }
    if (!finite)
        return -1;
    const int rank = drop_dependent_columns(n, fit);
    fit->careful = fit->unit != 1;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const real pivot = fit->tried[AT(j, j)];
        fit->careful |= !sums_suffice(fit->lengths[j] * fit->lengths[j], pivot * pivot);
    }
    invert_diagonal(n, fit->tried);
    return rank;
}

/* Observations that are all zero give no unit, so the model's size at the start must. */
RARE bool takes_unit_from_model(int n, fit_progress *fit) {
    real size = 0;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        size = real_max(size, fabs(fit->lengths[j] * fit->trial[j]));
    if (fit->unit != 1 || size == 0 || size >= SMALL_DATA || fit->tried[AT(n, n)] >= SMALL_DATA * SMALL_DATA)
        return false;
    fit->unit = unit_for(size);
    fit->careful = true;
    return true;
}

INLINE void accept_trial(int n, fit_progress *fit, int rank, real gain) {
    copy_reals(n, fit->best, fit->trial);
    copy_reals(SYSTEM_SIZE(n), fit->factor, fit->tried);
    fit->cost = fit->tried[AT(n, n)];
    fit->gain = gain;
    fit->rank = rank;
    fit->rounding = estimate_rounding(n, fit);
    fit->has_idle_parameter = false;
    UNROLL
    for (int j = 0; j < n; j++) {
        fit->scale[j] = real_max(fit->scale[j], fit->lengths[j]);
        if (rank < n)
            fit->has_idle_parameter |= fit->lengths[j] <= REAL_MIN;
    }
}

/* Far longer than any useful step, yet finite. */
INLINE real unlimited_radius(const fit_progress *fit) { return quick_sqrt(fit->cost) * (1 / REAL_EPSILON); }

INLINE void update_radius(int n, fit_progress *fit, const fit_settings *settings, bool accepted,
                          real decrease) {
    if (accepted && settings->gauss_newton)
        fit->radius = unlimited_radius(fit);
    else if (!fit->started)
        fit->radius = real_min(scaled_length(n, fit->scale, fit->best), unlimited_radius(fit));
    else if (!accepted || (decrease <= REAL(0.25) * fit->promised && !fit->polishing))
        fit->radius = REAL(0.5) * real_min(fit->step_length, fit->radius);
    else if (decrease >= REAL(0.75) * fit->promised || fit->damping == 0)
        fit->radius = 2 * fit->step_length;
}

/* The radius has shrunk to nothing, which also happens far from any minimum. So the search begins again,
 * first with fresh scales and the full step, which cures a stale scale or a start near zero. Then it limits
 * each parameter's relative change, in case one with a tiny column made every step wild. */
RARE void restart_or_stop(int n, fit_progress *fit) {
    if (fit->cost < fit->restart_cost - cost_blur(fit)) {
        fit->restart_cost = fit->cost;
        fit->futile_restarts = 0;
        fit->looked_stationary = false;
    }
    fit->looked_stationary |= looks_stationary(n, fit);
    if (fit->futile_restarts == 2) {
        fit->state = fit->looked_stationary ? stationary_state(n, fit) : FIT_STALLED;
        return;
    }
    const bool relative = fit->futile_restarts++ == 1;
    const real residual = quick_sqrt(fit->cost);
    fit->radius = relative ? 2 * residual : unlimited_radius(fit);
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const real least = relative ? residual * quick_reciprocal(fabs(fit->best[j])) : 0;
        fit->scale[j] = is_finite(least) ? real_max(fit->lengths[j], least) : fit->lengths[j];
    }
}

/* Shortens the step in `trial` to the radius. Returns false if that leaves nothing the cost could show. */
RARE bool shorten_step(int n, fit_progress *fit, const fit_settings *settings) {
    if (fit->radius <= REAL_EPSILON * quick_sqrt(fit->cost))
        return false;
    if (settings->gauss_newton)
        shorten_along_line(n, fit);
    else
        shorten_by_damping(n, fit);
    bool moves = false;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        moves |= fit->best[j] - fit->trial[j] != fit->best[j];
    return moves && !(fit->promised <= REAL_EPSILON * fit->cost);
}

INLINE void propose_step(int n, fit_progress *fit, const fit_settings *settings) {
    fit->polishing = fit->may_polish && fit->gain <= cost_blur(fit);
    while (fit->state == FIT_RUNNING) {
        factor_solve(n, fit->factor, fit->trial);
        fit->step_length = scaled_length(n, fit->scale, fit->trial);
        fit->promised = fit->gain;
        fit->damping = 0;
        if (is_settled(n, fit, settings)) {
            fit->state = stationary_state(n, fit);
        } else if (fit->iterations >= settings->max_iterations) {
            fit->state = FIT_ITERATION_LIMIT;
        } else if (fit->step_length <= (fit->polishing ? REAL_MAX : (1 + RADIUS_SLACK) * fit->radius) ||
                   shorten_step(n, fit, settings)) {
            fit->iterations++;
            break;
        } else {
            restart_or_stop(n, fit);
        }
    }
    UNROLL
    for (int j = 0; j < n; j++)
        fit->trial[j] = fit->best[j] - fit->trial[j];
}

/* For a polishing step whose cost is no clear verdict. The gain shrinks on the way into a minimum, and
 * grows on the way off a plateau or a saddle. Where rounding hides the gain too, a few steps go on trust. */
INLINE bool polishing_goes_on(fit_progress *fit, real gain, real decrease) {
    if (fit->gain <= rounding_level(fit, 1))
        return fit->blind_steps++ < MOST_BLIND_STEPS;
    return gain < POLISH_CONTRACTION * fit->gain ||
           (gain > 2 * fit->gain && decrease >= 0 && fit->gain > rounding_level(fit, 4));
}

/* A start without any gradient may be a maximum or a point of symmetry, so one step off it is tried. */
RARE void probe_start(int n, fit_progress *fit) {
    fit->radius = fit->step_length = REAL(0.05) * quick_sqrt(fit->cost);
    fit->promised = cost_blur(fit) * (1 / ACCEPTED_SHARE);
    fit->iterations++;
    fit->started = true;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        if (fit->scale[j] > REAL_MIN)
            fit->trial[j] += fit->radius * quick_reciprocal(fit->scale[j] * (real)(j + 1));
}

/* Judges the evaluation in `tried`, then asks for another one or sets the final state. */
INLINE void fit_advance(int n, fit_progress *fit, const fit_settings *settings) {
    const bool was_careful = fit->careful;
    const real decrease = fit->cost - fit->tried[AT(n, n)];
    /* Near the minimum the cost is too blurred to judge a step, but the gain still can. */
    const real blur = fit->polishing ? cost_blur(fit) : 0;
    bool accepted = decrease > (fit->polishing ? -blur : ACCEPTED_SHARE * fit->promised);

    int rank = -1;
    if (accepted && was_careful)
        rank = factor_carefully(n, fit);
    else if (accepted && sums_to_factor(n, fit->tried, fit->lengths))
        rank = fit->greatest_rank = n;
    if (rank < 0 && !was_careful && (accepted || !fit->started)) {
        fit->careful = true;
        return;
    }
    if (!fit->started && rank < 0) {
        fit->state = FIT_NOT_FINITE;
        return;
    }
    if (!fit->started && fit->data_size == 0 && takes_unit_from_model(n, fit))
        return;

    const real gain = factor_gain(n, fit->tried);
    accepted = rank >= 0 && (decrease > blur || polishing_goes_on(fit, gain, decrease));
    if (accepted)
        accept_trial(n, fit, rank, gain);
    else if (fit->polishing)
        fit->may_polish = false;

    const bool has_no_gradient = fit->gain <= REAL_EPSILON * fit->cost;
    if (!fit->started && has_no_gradient && settings->max_iterations > 0 && !is_exact(fit)) {
        probe_start(n, fit);
        return;
    }
    if (accepted ? meets_cost_tolerance(fit, settings) : has_no_gradient) {
        fit->state = stationary_state(n, fit);
        return;
    }
    update_radius(n, fit, settings, accepted, decrease);
    fit->started = true;
    propose_step(n, fit, settings);
}

#endif
