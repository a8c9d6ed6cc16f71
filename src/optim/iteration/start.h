/* Readies a fit for its first evaluation. */
#ifndef OPTGPU_OPTIM_ITERATION_START_H
#define OPTGPU_OPTIM_ITERATION_START_H

#include "optim/iteration/fading.h"
#include "optim/iteration/verdict.h"

/* Residuals of data that are this small or large cannot be squared safely. */
#define SMALL_DATA BY_PRECISION(1e-100, 1e-8)
#define LARGE_DATA BY_PRECISION(1e100, 1e12)

/* A term of the model that is at most this share of the residual. */
#define FAINT REAL(0.02)

/* What one pass over a fit's data finds. Missing points that are skipped do not count. */
typedef struct {
    int64_t points;
    real largest; /* the magnitude of observed * weight */
    bool valid;
    bool weighted;
    bool has_empty_bin; /* a count below 1, under Poisson's loss */
} data_survey;

/* Small data are scaled no further than they need, which leaves room for a start that is far too large. */
INLINE real unit_for(real size) {
    if (size > 0 && size < SMALL_DATA)
        return 100 * SMALL_DATA * quick_reciprocal(real_max(size, REAL_MIN));
    return size > LARGE_DATA ? quick_reciprocal(size) : 1;
}

/* The size of the data as the residuals see them. One wild outlier must not set it. */
INLINE real residual_size(const fit_progress *fit, real largest) {
    if (LOSS_OF(fit) == LOSS_POISSON)
        return quick_sqrt(largest);
    return is_robust(LOSS_OF(fit)) ? real_min(largest, fit->loss_scale * (1 / REAL_EPSILON)) : largest;
}

INLINE void set_units(fit_progress *fit, data_survey data) {
    const real size = residual_size(fit, data.largest);
    fit->unit = unit_for(real_min(size, REAL_MAX / 4));
    fit->data_size = size * fit->unit;
    fit->careful = fit->unit != 1 || size == 0;
    fit->points = data.points;
    fit->root_points = sqrt((real)data.points);
    fit->has_absolute_errors = data.weighted || LOSS_OF(fit) == LOSS_POISSON;
    fit->largest_excuse = size > 0 ? LARGEST_EXCUSE * fit->root_points * fit->data_size : REAL_MAX;
    if (fit->has_absolute_errors)
        fit->largest_excuse = real_min(fit->largest_excuse, LARGEST_EXCUSE_IN_SIGMAS * fit->unit);
    if (is_robust(LOSS_OF(fit)))
        fit->largest_excuse = real_min(fit->largest_excuse, LARGEST_EXCUSE_IN_SIGMAS * scale_in_units(fit));
    fit->loss_floor = first_loss_floor(fit, data.has_empty_bin, data.largest);
}

/* The start is in `trial`. */
INLINE void fit_begin(int n, fit_progress *fit, data_survey data, bool wants_errors) {
    fit->free_count = 0;
    UNROLL
    for (int j = 0; j < n; j++) {
        data.valid &= is_finite(fit->trial[j]);
        fit->best[j] = fit->trial[j];
        fit->scale[j] = 0;
        fit->free_count += !is_fixed(fit, j);
        if (IS_CONSTRAINED(fit))
            fit->held[j] = false;
    }
    set_units(fit, data);
    fit->cost = fit->restart_cost = REAL_MAX;
    fit->pull = fit->gain = fit->rounding = fit->promised = fit->radius = fit->damping = fit->step_length = 0;
    fit->started = fit->polishing = fit->landing = fit->looked_stationary = fit->has_idle_parameter = false;
    fit->arrives = fit->had_fine_start = false;
    fit->shortening = 1;
    fit->may_polish = true;
    fit->owes_error_weights = wants_errors && (is_robust(LOSS_OF(fit)) || data.has_empty_bin);
    fit->iterations = fit->rank = fit->greatest_rank = fit->futile_restarts = fit->blind_steps = 0;
    fit->muted_count = fit->refused_arrivals = fit->steps_while_exact = 0;
    fit->short_pivots = PIVOTS_TRUSTED;
    fit->verdict = FIT_RUNNING;
    const bool has_enough_points = data.points > 0 && data.points >= fit->free_count;
    fit->state = data.valid && has_enough_points ? FIT_RUNNING : FIT_INVALID_DATA;
}

/* An amplitude that starts far too small makes the columns of its shape's parameters tiny, and their steps
 * wild. They are given the scale at which they may change by about their own size. */
INLINE void restrain_faint_parameters(int n, fit_progress *fit) {
    const real residual = quick_sqrt(cost_of_inliers(fit));
    int64_t faint = 0;
    UNROLL
    for (int k = 0; k < n; k++)
        faint |= fit->scale[k] * fabs(fit->best[k]) < FAINT * residual ? muting_bit(k) : 0;
    UNROLL
    for (int j = 0; j < n; j++) {
        if ((amplitudes_of(fit, j) & faint) == 0 || fit->scale[j] == 0)
            continue;
        const real least = residual * quick_reciprocal(fabs(fit->best[j]));
        fit->scale[j] = is_finite(least) ? real_max(fit->scale[j], least) : fit->scale[j];
    }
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

#endif
