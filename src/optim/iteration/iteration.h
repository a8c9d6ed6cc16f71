/* The iteration, for the host and for kernels. It allocates nothing and never calls the model:
 *
 *     describe the problem, with its start in fit.trial; fit_begin(...);
 *     while (fit.state == FIT_RUNNING) { evaluate as progress.h says; fit_advance(...); }
 */
#ifndef OPTGPU_OPTIM_ITERATION_ITERATION_H
#define OPTGPU_OPTIM_ITERATION_ITERATION_H

#include "optim/iteration/box.h"
#include "optim/iteration/start.h"
#include "optim/iteration/step.h"
#include "optim/iteration/trial.h"

/* A step is accepted if it delivers this share of what it promised. */
#define ACCEPTED_SHARE REAL(1e-4)

/* A step so long that its own rounding could account for its promise must deliver this share. */
#define DOUBTFUL_SHARE REAL(0.25)
#define DOUBTFUL_ROUNDINGS 64

/* The share of the cost that a direction made of rounding errors may appear to explain. */
#define MOST_SPURIOUS_GAIN REAL(0.35)

/* Polishing goes on while each step leaves at most this share of the gain. */
#define POLISH_CONTRACTION REAL(0.9)

/* Once rounding explains the whole cost, short steps could lower it for ever, a last digit at a time. */
#define MOST_STEPS_WHILE_EXACT 100

/* How often refuses_arrival may say yes. */
#define REFUSALS_IF_MUTED 2
#define REFUSALS_OTHERWISE 16

INLINE bool is_landing(const fit_progress *fit) { return IS_CONSTRAINED(fit) && fit->landing; }

/* Whether the step is too small for the cost to judge. */
INLINE bool is_blurred(const fit_progress *fit) { return fit->polishing || is_landing(fit); }

/* Far longer than any useful step, yet finite. */
INLINE real unlimited_radius(const fit_progress *fit) { return quick_sqrt(fit->cost) * (1 / REAL_EPSILON); }

INLINE bool is_doubtful(const fit_progress *fit) {
    return fit->careful &&
           fit->promised < DOUBTFUL_ROUNDINGS * REAL_EPSILON * fit->step_length * quick_sqrt(fit->cost);
}

INLINE void update_radius(int n, fit_progress *fit, const fit_settings *settings, bool accepted,
                          real decrease) {
    if (accepted && settings->gauss_newton)
        fit->radius = unlimited_radius(fit);
    else if (!fit->started)
        fit->radius = real_min(scaled_length(n, fit->scale, fit->best), unlimited_radius(fit));
    else if (!accepted || (decrease <= REAL(0.25) * fit->promised && !is_blurred(fit)))
        fit->radius = REAL(0.5) * real_min(fit->step_length, fit->radius);
    else if (decrease >= REAL(0.75) * fit->promised || fit->damping == 0)
        fit->radius = 2 * fit->step_length;
}

INLINE int exhausted_state(int n, const fit_progress *fit) {
    return fit->looked_stationary ? stationary_state(n, fit) : FIT_STALLED;
}

/* The radius has shrunk to nothing, which also happens far from any minimum. So the search begins again,
 * first with fresh scales and the full step, which cures a stale scale or a start near zero. Then it limits
 * each parameter's relative change, in case one with a tiny column made every step wild. */
RARE void restart_or_stop(int n, fit_progress *fit) {
    const bool has_relative_scales = fit->futile_restarts == 2;
    if (fit->cost < fit->restart_cost - cost_blur(fit)) {
        fit->restart_cost = fit->cost;
        fit->futile_restarts = 0;
        fit->looked_stationary = false;
    }
    fit->looked_stationary |= looks_stationary(n, fit, fit->futile_restarts == 0 && !has_relative_scales);
    fit->looked_stationary &= !is_on_plateau(n, fit);
    if (fit->futile_restarts == 2) {
        if (LOSS_OF(fit) == LOSS_SQUARES && fit->careful && fit->short_pivots == PIVOTS_TRUSTED)
            fit->short_pivots = PIVOTS_IN_REVIEW;
        else
            fit->state = exhausted_state(n, fit);
        return;
    }
    const bool relative = fit->futile_restarts++ == 1;
    const real residual = quick_sqrt(cost_of_inliers(fit));
    fit->radius = relative ? 2 * residual : unlimited_radius(fit);
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const real least = relative ? residual * quick_reciprocal(fabs(fit->best[j])) : 0;
        fit->scale[j] = is_finite(least) ? real_max(fit->lengths[j], least) : fit->lengths[j];
    }
}

/* Shortens the step in `trial` to the radius. Returns false if that leaves nothing the cost could show. */
RARE bool shorten_step(int n, fit_progress *fit, const fit_settings *settings) {
    if (fit->radius <= REAL_EPSILON * quick_sqrt(fit->cost) ||
        (is_exact(fit) && fit->steps_while_exact++ >= MOST_STEPS_WHILE_EXACT))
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
        if (!ON_HOST(solve_on_host(n, fit)))
            solve_for_step(n, fit->factor, fit->trial);
        fit->step_length = scaled_length(n, fit->scale, fit->trial);
        fit->promised = fit->gain;
        fit->damping = 0;
        if (is_settled(n, fit, settings)) {
            fit->state = stationary_state(n, fit);
        } else if (fit->iterations >= settings->max_iterations) {
            fit->state = settings->max_iterations == CANCELLED ? FIT_CANCELLED : FIT_ITERATION_LIMIT;
        } else if (fit->step_length <= (fit->polishing ? REAL_MAX : (1 + RADIUS_SLACK) * fit->radius) ||
                   (!ONLY_PLAIN_STEPS && shorten_step(n, fit, settings))) {
            fit->iterations++;
            break;
        } else if (ONLY_PLAIN_STEPS) {
            fit->state = FIT_DEFERRED;
        } else {
            restart_or_stop(n, fit);
            if (is_reviewing(fit)) {
                fill_reals(n, fit->trial, 0);
                break;
            }
        }
    }
    if (IS_CONSTRAINED(fit) && fit->state == FIT_RUNNING && step_leaves_box(n, fit)) {
        fit->arrives = bend_step(n, fit);
        fit->landing = fit->arrives && fit->promised <= cost_blur(fit);
    } else {
        fit->arrives = fit->landing = false;
        UNROLL
        for (int j = 0; j < n; j++)
            fit->trial[j] = fit->best[j] - fit->trial[j];
    }
    /* Far from the minimum, a square that stands in for a loss may be much larger than it. */
    if (LOSS_OF(fit) != LOSS_SQUARES)
        fit->promised = real_min(fit->promised, fit->cost);
}

/* For a polishing step whose cost is no clear verdict. The gain shrinks on the way into a minimum, and
 * grows on the way off a plateau or a saddle. Where rounding hides the gain too, a few steps go on trust. */
INLINE bool polishing_goes_on(fit_progress *fit, real gain, real decrease) {
    if (fit->gain <= rounding_level(fit, 1))
        return fit->blind_steps++ < MOST_BLIND_STEPS;
    return gain < POLISH_CONTRACTION * fit->gain ||
           (gain > 2 * fit->gain && decrease >= 0 && fit->gain > rounding_level(fit, 4));
}

/* A bound at which parameters lose their effect is a trap, so shorter steps get their chance first. An
 * amplitude of zero is often the answer, though; a width of zero hardly ever. */
INLINE bool refuses_arrival(int n, fit_progress *fit, int rank) {
    if (!IS_CONSTRAINED(fit) || !fit->arrives || is_blurred(fit) || is_concluding(fit) || rank >= fit->rank)
        return false;
    const bool muted = rank + count_muted(n, fit, rank) >= fit->rank + fit->muted_count;
    return fit->refused_arrivals++ < (muted ? REFUSALS_IF_MUTED : REFUSALS_OTHERWISE);
}

/* A start without any gradient may be a maximum or a point of symmetry, so one step off it is tried. */
RARE void probe_start(int n, fit_progress *fit) {
    fit->radius = fit->step_length = REAL(0.05) * quick_sqrt(fit->cost);
    fit->promised = cost_blur(fit) * (1 / ACCEPTED_SHARE);
    fit->iterations++;
    fit->started = true;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        if (fit->scale[j] <= REAL_MIN || is_held(fit, j))
            continue;
        const real change = fit->radius * quick_reciprocal(fit->scale[j] * (real)(j + 1));
        fit->trial[j] += change;
        if (IS_CONSTRAINED(fit) && fit->trial[j] > fit->upper[j])
            fit->trial[j] = into_box(fit, j, fit->best[j] - change);
    }
}

/* `rank` is that of the best point without its short pivots. The search begins anew without them, unless they
 * promised more than rounding errors ever seem to. */
INLINE bool goes_on_after_review(int n, fit_progress *fit, int rank) {
    fit->short_pivots = PIVOTS_DISTRUSTED;
    if (rank < 0 || rank >= fit->rank)
        fit->state = exhausted_state(n, fit);
    else if (fit->gain > MOST_SPURIOUS_GAIN * fit->cost)
        fit->state = FIT_STALLED;
    fit->futile_restarts = 0;
    return fit->state == FIT_RUNNING;
}

INLINE void judge_trial(int n, fit_progress *fit, const fit_settings *settings) {
    const bool was_careful = fit->careful;
    const real decrease = fit->cost - fit->tried[AT(n, n)];
    /* Near the minimum the cost is too blurred to judge a step, but the gain still can. */
    const real blur = is_blurred(fit) ? cost_blur(fit) : 0;
    const real share = is_doubtful(fit) ? DOUBTFUL_SHARE : ACCEPTED_SHARE;
    const bool repeats_best = is_concluding(fit) || is_reviewing(fit);
    bool accepted = repeats_best || decrease > (is_blurred(fit) ? -blur : share * fit->promised);

    const int rank = accepted ? factor_trial(n, fit, settings) : -1;
    if (rank < 0 && !was_careful && (accepted || !fit->started)) {
        fit->careful = true;
        return;
    }
    if (!fit->started && rank < 0) {
        if (!(IS_CONSTRAINED(fit) && settings->max_iterations > 0 && nudge_off_bounds(n, fit)))
            fit->state = FIT_NOT_FINITE;
        return;
    }
    if (!fit->started && fit->data_size == 0 && !ON_HOST(fit->gives_residuals) && takes_unit_from_model(n, fit))
        return;

    if (is_reviewing(fit) && !goes_on_after_review(n, fit, rank))
        return;

    const real gain = factor_gain(n, fit->tried);
    accepted = rank >= 0 && !refuses_arrival(n, fit, rank) &&
               (decrease > blur || is_landing(fit) || repeats_best || polishing_goes_on(fit, gain, decrease));
    if (ONLY_PLAIN_STEPS && !accepted) {
        fit->state = FIT_DEFERRED;
        return;
    }
    if (accepted)
        accept_trial(n, fit, rank, gain);
    else if (fit->polishing)
        fit->may_polish = false;

    const bool has_no_gradient = fit->gain <= REAL_EPSILON * cost_of_inliers(fit);
    if (is_concluding(fit)) {
        fit->state = fit->verdict;
    } else if (!fit->started && has_no_gradient && fit->iterations < settings->max_iterations &&
               !is_exact(fit)) {
        probe_start(n, fit);
    } else if (accepted ? meets_cost_tolerance(fit, settings)
                        : has_no_gradient || ON_HOST(gain_has_levelled_off(n, fit))) {
        fit->state = stationary_state(n, fit);
    } else {
        if (!fit->started)
            restrain_faint_parameters(n, fit);
        update_radius(n, fit, settings, accepted, decrease);
        fit->started = true;
        propose_step(n, fit, settings);
    }
}

/* Judges the evaluation in `tried`, then asks for another one or sets the final state. */
INLINE void fit_advance(int n, fit_progress *fit, const fit_settings *settings) {
    judge_trial(n, fit, settings);
    if (LOSS_OF(fit) != LOSS_SQUARES && fit->owes_error_weights && fit->state >= FIT_CONVERGED &&
        fit->state != FIT_NOT_FINITE) {
        copy_reals(n, fit->trial, fit->best);
        fit->loss_floor = loss_floor_for_errors(fit);
        fit->verdict = fit->state;
        fit->state = FIT_RUNNING;
        fit->started = true;
        fit->owes_error_weights = false;
    }
}

#endif
