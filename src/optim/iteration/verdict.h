/* When a fit may be called converged. Every test is relative, so none depends on units. */
#ifndef OPTGPU_OPTIM_ITERATION_VERDICT_H
#define OPTGPU_OPTIM_ITERATION_VERDICT_H

#include "optim/iteration/loss.h"

/* A change in the cost by less than this share is not trusted to judge a step. */
#define COST_RESOLUTION BY_PRECISION(1e-10, 1e-5)

/* A residual this close to perpendicular to every column of the Jacobian has no gradient left. */
#define STATIONARY_COSINE BY_PRECISION(1e-6, 1e-4)

/* The floor of a narrow, curved valley is as level as a minimum, and fp32's cost is too coarse to follow it.
 * There a level gradient excuses only this share of the cost, unless a vanished column explains the gain. */
#define LOSES_VALLEYS (REAL_BITS == 32)
#define MOST_LEVEL_GAIN REAL(1e-4)

/* The most that outliers may raise the cost whose resolution excuses a gain. */
#define OUTLIERS_BLUR 64

#define MOST_CANCELLATION 30

/* On the estimate of rounding, which cannot see cancellation inside a formula. */
#define CANCELLATION_MARGIN BY_PRECISION(256.0, 4.0)

/* A column or a parameter has vanished once it has shrunk to this share. */
#define VANISHED BY_PRECISION(1e-5, 1e-2)

/* Rounding may explain an error of this share of the data, or of the larger share if the step confirms that
 * the parameters are right. Where sigmas or a loss scale are given, the smaller excuse ends at a share of one.
 */
#define LARGEST_EXCUSE REAL(2e-4)
#define LARGEST_CONFIRMED_EXCUSE REAL(1e-2)
#define LARGEST_EXCUSE_IN_SIGMAS REAL(0.1)

/* A start whose rounding is below this share of the smaller excuse has no large offset. */
#define FINE_START REAL(1e-8)

/* A step that changes no parameter by more than this share confirms them. */
#define CONFIRMING_STEP BY_PRECISION(1e-11, 1e-4)

/* Enough for Gauss-Newton to settle a feature that the rounding of much larger data hides. */
#define MOST_BLIND_STEPS 8

/* The share of the model's digits that a finite difference must keep. */
#define RELIABLE_SHARE_OF_DIGITS REAL(0.2)

/* The margin on the estimated error of central differences. */
#define CLEAR_OF_DIFFERENCES 16

#ifndef KERNEL_PRELUDE
/* LARGEST_CONFIRMED_EXCUSE for a size that comes from residuals, which may overstate it several times. */
#define LARGEST_EXCUSE_WITHOUT_DATA REAL(1e-3)

/* The margin on the error of the slope that holds a parameter on its bound. */
#define CLEAR_OUTWARD_SLOPE 4

/* A box that limits the steps of differences leaves this many blurs in doubt. They are excused up to a share of
 * the cost. */
#define BLURS_IN_NARROW_BOX 64
#define COST_IN_NARROW_BOX REAL(1e-3)

/* A column that no step determines says as little as one that is zero. */
INLINE bool is_unreliable(const fit_progress *fit, int j) {
    return fit->jacobian_error > 0 && fit->column_errors[j] > pow(MODEL_EPSILON(fit), RELIABLE_SHARE_OF_DIGITS);
}

INLINE bool has_coarse_values(const fit_progress *fit) { return fit->model_precision > REAL_EPSILON; }

/* The most that the model's values are known to measure, given the length of the residuals. */
INLINE real largest_term(const fit_progress *fit, real residual) {
    if (fit->data_size > 0)
        return fit->root_points * fit->data_size + residual;
    return fit->has_measured_size ? fit->value_size : REAL_MAX;
}

/* A model's precision is that of its values. A term beyond those, as a time stamp's is, only has the rounding
 * of its parameter. */
RARE real estimate_coarse_rounding(int n, const fit_progress *fit) {
    const real largest = largest_term(fit, sqrt(cost_of_inliers(fit)));
    real length = is_robust(LOSS_OF(fit)) ? 0 : fit->model_precision * fit->data_size;
    for (int j = 0; j < n; j++) {
        const real term = is_unreliable(fit, j) ? 0 : fabs(fit->lengths[j] * fit->best[j]);
        length = hypot(length, real_max(REAL_EPSILON * term, fit->model_precision * real_min(term, largest)));
    }
    return length;
}

/* Precedes the update of the scales. */
INLINE void note_sizes_at_scales(int n, fit_progress *fit) {
    for (int j = 0; j < n && fit->size_at_scale; j++)
        if (fit->lengths[j] >= fit->scale[j])
            fit->size_at_scale[j] = fabs(fit->best[j]);
}

/* For callbacks. On a plateau a column is tiny from the start, so any parameter looks
 * negligible beside its scale, and may fade until its derivatives overflow without ever being zero. */
INLINE bool has_shrunk_with_its_column(const fit_progress *fit, int j) {
    return fit->size_at_scale && fabs(fit->best[j]) <= sqrt((real)VANISHED) * fit->size_at_scale[j];
}

/* Follows estimate_rounding. */
INLINE void refine_rounding(int n, fit_progress *fit) {
    fit->term_rounding = fit->rounding;
    if (has_coarse_values(fit))
        fit->rounding = estimate_coarse_rounding(n, fit);
}
#endif

/* The error in the observations, plus the effect of one unit in the last place of each parameter. Under a
 * robust loss the largest observation may be an outlier, whose error does not matter. */
INLINE real estimate_rounding(int n, const fit_progress *fit) {
    const real epsilon = MODEL_EPSILON(fit);
    real sum = is_robust(LOSS_OF(fit)) ? 0 : (epsilon * fit->data_size) * (epsilon * fit->data_size);
    UNROLL
    for (int j = 0; j < n; j++) {
        const real shift = epsilon * fit->lengths[j] * fit->best[j];
        if (!ON_HOST(is_unreliable(fit, j)))
            sum += shift * shift;
    }
    return quick_sqrt(sum);
}

/* The square of `times` the rounding error. A formula's observations of zero set it no limit. */
INLINE real rounding_level(const fit_progress *fit, real times) {
    real length = times * fit->rounding;
    if (fit->data_size > 0)
        length = real_min(length, LARGEST_CONFIRMED_EXCUSE * fit->root_points * fit->data_size);
#ifndef KERNEL_PRELUDE
    else if (fit->value_size > 0)
        length = real_min(length, LARGEST_EXCUSE_WITHOUT_DATA * fit->value_size);
#endif
    return length * length + SMALLEST_SUM;
}

/* Whether rounding excuses a sum of squares, with nothing to confirm it. */
INLINE bool is_excused(const fit_progress *fit, real squares, real times) {
    return squares <= rounding_level(fit, times) &&
           squares <= fit->largest_excuse * fit->largest_excuse + SMALLEST_SUM;
}

INLINE bool is_exact(const fit_progress *fit) { return is_excused(fit, fit->cost, 4 * fit->root_points); }

/* How much two costs may differ without one point being the better. */
INLINE real cost_blur(const fit_progress *fit) {
    const real level = rounding_level(fit, 4);
    return COST_RESOLUTION * fit->cost + quick_sqrt(cost_of_inliers(fit)) * quick_sqrt(level) + level;
}

#ifndef KERNEL_PRELUDE
/* Whether an unreliable column still shows that its parameter belongs on its bound: by a slope beyond its
 * error, or since the whole box makes no difference. The triangle with the held columns is in `spare`. */
INLINE bool is_surely_held(int n, const fit_progress *fit, int j) {
    const real doubt = real_min(CLEAR_OUTWARD_SLOPE * fit->column_errors[j], 1) * sqrt(cost_of_inliers(fit)),
               across_box = (fit->upper[j] - fit->lower[j]) * fit->lengths[j], blur = cost_blur(fit),
               negligible =
                   real_min(BLURS_IN_NARROW_BOX * blur, blur + COST_IN_NARROW_BOX * cost_of_inliers(fit));
    return fabs(triangle_slope(n, fit->spare, j, fit->lengths[j])) > doubt ||
           across_box * (2 * doubt + across_box) <= negligible;
}

INLINE bool has_unreliable_column(int n, const fit_progress *fit) {
    bool found = false;
    for (int j = 0; j < n && fit->jacobian_error > 0; j++)
        found |= is_unreliable(fit, j) && !(is_held(fit, j) && is_surely_held(n, fit, j));
    return found;
}

/* Whether the errors of finite differences would cause this much gain at the minimum, however well conditioned.
 */
INLINE bool gain_is_only_error(const fit_progress *fit) {
    const real error = fit->jacobian_error / fit->root_points;
    return fit->gain < real_min(error * error, COST_RESOLUTION) * cost_of_inliers(fit);
}

/* Worse conditioned, they show as a gain that stops shrinking. Shorter steps could not tell any more. */
INLINE bool gain_has_levelled_off(int n, const fit_progress *fit) {
    if (fit->jacobian_error == 0 || fit->may_polish)
        return false;
    real condition = 1;
    for (int j = 0; j < n; j++)
        condition = real_max(condition, safe_length(j, &fit->factor[AT(0, j)]) * fit->factor[AT(j, j)]);
    const real error = CLEAR_OF_DIFFERENCES * condition * fit->jacobian_error;
    return fit->gain < real_min(error * error, COST_RESOLUTION) * cost_of_inliers(fit);
}

/* Residuals that vanish at a singular point take the rank with them, long before rounding excuses them. */
INLINE bool is_exact_for_differences(const fit_progress *fit) {
    return fit->jacobian_error > 0 && fit->cost <= REAL_EPSILON * REAL_EPSILON * fit->start_cost &&
           is_excused(fit, fit->cost, CLEAR_OF_DIFFERENCES / cbrt(REAL_EPSILON));
}
#endif

INLINE bool meets_cost_tolerance(const fit_progress *fit, const fit_settings *settings) {
    return fit->gain * shortening_of(fit) <=
               (real)settings->cost_tolerance * cost_of_inliers(fit) + SMALLEST_SUM ||
           ON_HOST(gain_is_only_error(fit));
}

/* Whether the step in `trial` changes each parameter by at most a share of it, or moves the residuals by at
 * most a negligible length. */
INLINE bool step_is_within(int n, const fit_progress *fit, real share, real negligible) {
    bool within = true;
    UNROLL
    for (int j = 0; j < n; j++)
        within &= fabs(fit->trial[j]) <= share * fabs(fit->best[j]) ||
                  fabs(fit->trial[j]) * fit->scale[j] < negligible;
    return within;
}

/* Whether the undamped step, which is in `trial`, has nothing left to do. A gain below the rounding error is
 * not enough: that of a few large points may hide what the others still ask for. Nor does a step confirm much
 * that reweighting has shortened. */
INLINE bool is_settled(int n, const fit_progress *fit, const fit_settings *settings) {
    if (settings->step_tolerance > 0 &&
        step_is_within(n, fit, (real)settings->step_tolerance / shortening_of(fit), 0))
        return true;
    if (!(fit->gain <= rounding_level(fit, 1)))
        return false;
    const real negligible = COST_RESOLUTION * real_max(cost_of_inliers(fit) - fit->gain, 0);
    const bool may_confirm = shortening_of(fit) < 2 || is_excused(fit, fit->gain, 1);
    return (may_confirm && step_is_within(n, fit, CONFIRMING_STEP, quick_sqrt(negligible))) ||
           ((fit->gain <= negligible || fit->blind_steps >= MOST_BLIND_STEPS) && is_excused(fit, fit->gain, 1));
}

/* No test of the gain or the step would end the fit at the trial with more gain left. This needs `lengths`. */
INLINE real greatest_final_gain(int n, const fit_progress *fit, const fit_settings *settings) {
    real terms = fit->data_size;
    UNROLL
    for (int j = 0; j < n; j++)
        terms += fit->lengths[j] * fabs(fit->trial[j]);
    const real length =
        real_max((real)settings->step_tolerance, CANCELLATION_MARGIN * MODEL_EPSILON(fit)) * terms;
    const real resolution = is_robust(LOSS_OF(fit)) ? OUTLIERS_BLUR * COST_RESOLUTION : COST_RESOLUTION;
    return real_max(resolution, (real)settings->cost_tolerance) * tried_cost_of_inliers(n, fit) +
           length * length + SMALLEST_SUM;
}

/* A formula shows whether a column is zero where its parameter is. */
INLINE bool may_vanish_at_zero(const fit_progress *fit, int j) {
    return (fit->muted_by[2 * j] & muting_bit(j)) != 0 || ON_HOST(has_shrunk_with_its_column(fit, j));
}

/* For a fit that no step improves. At a minimum where the Jacobian is singular the undamped step keeps
 * promising a gain, so this looks at the gradient. It leaves the columns' lengths in `lengths`. */
RARE bool looks_stationary(int n, fit_progress *fit, bool scales_are_past_lengths) {
    const real residual = quick_sqrt(cost_of_inliers(fit));
    factor_to_triangle(n, fit->factor, fit->tried);
    /* Terms far larger than the data cancel in a valley that runs off to infinity, whose floor is level too. */
    bool level = fit->data_size == 0 ||
                 fit->rounding <= MOST_CANCELLATION * MODEL_EPSILON(fit) * fit->root_points * fit->data_size;
    (void)ON_HOST(level &= fit->data_size == 0 || fit->term_rounding <= MOST_CANCELLATION * MODEL_EPSILON(fit) *
                                                                            fit->root_points * fit->data_size);
    bool may_be_a_valley = LOSES_VALLEYS && fit->gain > MOST_LEVEL_GAIN * cost_of_inliers(fit);
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        fit->lengths[j] = safe_length(j + 1, &fit->tried[AT(0, j)]);
        /* A parameter that enters squared has a column that vanishes with it, at any angle. */
        const bool turns_at_zero = scales_are_past_lengths && fit->lengths[j] <= VANISHED * fit->scale[j] &&
                                   fabs(fit->best[j]) * fit->scale[j] <= VANISHED * residual &&
                                   may_vanish_at_zero(fit, j);
        level &= turns_at_zero ||
                 fabs(triangle_slope(n, fit->tried, j, fit->lengths[j])) <= STATIONARY_COSINE * residual;
        may_be_a_valley &= !turns_at_zero;
    }
    return (level && !may_be_a_valley) ||
           fit->gain <= COST_RESOLUTION * real_min(fit->cost, OUTLIERS_BLUR * cost_of_inliers(fit)) ||
           is_excused(fit, fit->gain, CANCELLATION_MARGIN);
}

/* A plateau is as level as a minimum, but on it a parameter could double unnoticed. This needs `lengths`. */
INLINE bool is_on_plateau(int n, const fit_progress *fit) {
    bool found = false;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const real effect = fit->lengths[j] * fabs(fit->best[j]);
        found |= effect > 0 && effect < REAL_EPSILON * fit->root_points * fit->data_size &&
                 !may_vanish_at_zero(fit, j);
    }
    return found && fit->gain > MOST_LEVEL_GAIN * cost_of_inliers(fit) &&
           !is_excused(fit, fit->gain, CANCELLATION_MARGIN);
}

/* Whether a parameter has grown until its last digit matters, as a phase does in a wild step. */
INLINE bool has_lost_digits(const fit_progress *fit) {
    return REAL_BITS == 64 && fit->had_fine_start && fit->rounding > fit->largest_excuse;
}

/* A parameter without effect, or a direction that the data determined earlier and no longer do, means a
 * plateau as easily as a minimum. So does a rank that was judged under inexcusable rounding. Only an exact
 * fit is beyond that doubt. */
INLINE int stationary_state(int n, const fit_progress *fit) {
    const int rank = fit->rank + (IS_CONSTRAINED(fit) ? fit->muted_count : 0);
    const bool degenerate = fit->has_idle_parameter || has_lost_digits(fit) || rank < fit->greatest_rank ||
                            (rank < full_rank(n, fit) && fit->rounding > fit->largest_excuse) ||
                            ON_HOST(rank < full_rank(n, fit) && fit->term_rounding > fit->largest_excuse);
    return degenerate && !is_exact(fit) && !ON_HOST(is_exact_for_differences(fit)) ? FIT_STALLED
                                                                                   : FIT_CONVERGED;
}

#endif
