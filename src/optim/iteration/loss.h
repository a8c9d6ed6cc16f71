/* Makes a point's loss look like a square. A row of the Jacobian is multiplied by a weight, and its residual is
 * replaced, so that J'r is half the gradient of the loss and J'J models half its curvature.
 *
 * A floor limits how little or how much curvature a point may claim while a fit seeks its minimum. Errors are
 * defined by other weights, so a fit that wants them ends with one more evaluation. */
#ifndef OPTGPU_OPTIM_ITERATION_LOSS_H
#define OPTGPU_OPTIM_ITERATION_LOSS_H

#include "optim/iteration/progress.h"

/* A residual of more scales than this pulls no differently, and is treated as this far so that nothing
 * overflows. */
#define FAR_OUTLIER BY_PRECISION(1e100, 1e12)

/* The share of its weight that an outlier keeps in the curvature, close to the minimum. */
#define LEAST_OUTLIER_CURVATURE REAL(0.01)

/* The counts that all empty bins below the floor may expect between them. */
#define COUNTS_BELOW_FLOOR REAL(0.25)

/* As a multiple of the expected one. It lets a model that is far too low catch up in one step. */
#define MOST_OBSERVED_CURVATURE 1000

INLINE bool is_robust(int loss) { return loss != LOSS_SQUARES && loss != LOSS_POISSON; }

/* Returns the loss, half of whose slope is the pull.
 * Floor 1 is iterative reweighting, which is safe but slow; floor 0 is Newton's method. */
INLINE real weigh_outlier(int loss, real scale, real least_curvature, real *residual, real *weight,
                          real *pull) {
    const real size = fabs(*residual), distance = size * quick_reciprocal(scale);
    const bool is_far = distance > FAR_OUTLIER;
    const real ratio = is_far ? FAR_OUTLIER : distance, z = ratio * ratio;
    real slope = 0, curvature = 0, cost = 0; /* rho', (rho' + 2 z rho'') / rho' and scale^2 rho */
    if (loss == LOSS_HUBER) {
        slope = ratio <= 1 ? 1 : quick_reciprocal(ratio);
        curvature = ratio <= 1 ? 1 : 0;
        cost = ratio <= 1 ? size * size : 2 * scale * (size - scale / 2);
    } else if (loss == LOSS_SOFT_L1) {
        slope = quick_rsqrt(1 + z);
        curvature = slope * slope;
        cost = size * (2 * scale * (ratio * slope * quick_reciprocal(1 + slope)));
    } else {
        slope = quick_reciprocal(1 + z);
        curvature = 2 * slope - 1;
        cost = scale * (scale * log1p(is_far ? real_min(distance, REAL_MAX) : z) * (is_far ? REAL(2.0) : 1));
    }
    curvature = real_max(curvature, least_curvature);
    *pull = (is_far ? copysign(FAR_OUTLIER * scale, *residual) : *residual) * slope;
    const real deviation = quick_rsqrt(slope * curvature);
    *weight = slope * curvature * deviation;
    *residual = *pull * deviation;
    return ((ratio < REAL_EPSILON) | !is_finite(size)) ? size * size : cost;
}

/* (d + (1 - d) log(1 - d)) / d^2, whose terms cancel where d is small. */
INLINE real deviance_series(real d) {
    const real tail = 1 / REAL(30.0) + d * (1 / REAL(42.0) + d * (1 / REAL(56.0) + d * (1 / REAL(72.0))));
    return REAL(0.5) + d * (1 / REAL(6.0) + d * (1 / REAL(12.0) + d * (1 / REAL(20.0) + d * tail)));
}

/* Replaces the model's value by a residual, and returns the deviance.
 *
 * A positive floor gives the weights of a step. Where counts are few, Fisher scoring overshoots on a bin that
 * holds far more than it expects, so the curvature is the mean of the expected and the observed one. An empty
 * bin that expects next to nothing would forbid any step that raises it, so it counts as expecting the floor.
 *
 * A negative floor gives Fisher's weights. By those such a bin would claim to fix its value almost exactly,
 * although it could as well expect a whole count. So below the floor's magnitude its weight fades out. */
INLINE real weigh_count(real count, real signed_floor, real *value, real *weight) {
    const real expected = *value, inverse = quick_reciprocal(fabs(expected));
    const real d = count == 0 ? 1 : (expected - count) * inverse;
    const real observed_share = signed_floor > 0 ? REAL(0.5) : 0;
    const real inverse_floor = quick_reciprocal(fabs(signed_floor));
    const real fading =
        expected * (signed_floor > 0 ? 0 : inverse_floor) + (signed_floor > 0 ? 1 : REAL_EPSILON);
    const real curvature = real_min(inverse, real_max(1 - d, fading) * inverse_floor) *
                           real_min(1 - observed_share * d, MOST_OBSERVED_CURVATURE);
    const real deviation = quick_rsqrt(curvature);
    *weight = curvature * deviation;
    *value = d * deviation;
    const real near = (expected - count) * d * deviance_series(d);
    const real far = expected - count + count * quick_log(real_max(1 - d, REAL_EPSILON));
    const real deviance = 2 * (fabs(d) < BY_PRECISION(0.03125, 0.25) ? near : far);
    return ((expected >= 0) & (d >= -REAL_MAX)) ? deviance : (real)NAN;
}

/* Counts are variances, so they take the unit twice. */
INLINE real point_unit(const fit_progress *fit) {
    return LOSS_OF(fit) == LOSS_POISSON ? fit->unit * fit->unit : fit->unit;
}

INLINE real scale_in_units(const fit_progress *fit) {
    return real_min(fit->loss_scale * fit->unit, REAL_MAX / 4);
}

/* What a gain is compared with. Outliers add to the cost, but no more than their scale to the uncertainty. */
INLINE real cost_of_inliers(const fit_progress *fit) { return is_robust(LOSS_OF(fit)) ? fit->pull : fit->cost; }

INLINE real tried_cost_of_inliers(int n, const fit_progress *fit) {
    return is_robust(LOSS_OF(fit)) ? fit->tried[PULL(n)] : fit->tried[AT(n, n)];
}

INLINE real loss_floor_for_errors(const fit_progress *fit) {
    return LOSS_OF(fit) == LOSS_POISSON ? -fabs(fit->loss_floor) : 1;
}

INLINE real first_loss_floor(const fit_progress *fit, bool has_empty_bin, real largest_count) {
    if (!has_empty_bin)
        return LOSS_OF(fit) == LOSS_POISSON ? -SMALLEST_SUM : 1;
    const real one_count = largest_count > 0 ? real_min(largest_count, 1) : 1;
    return COUNTS_BELOW_FLOOR * (one_count * point_unit(fit)) * quick_reciprocal((real)fit->points);
}

/* The most by which reweighting makes the best point's step and gain smaller than Newton's. */
INLINE real shortening_of(const fit_progress *fit) { return is_robust(LOSS_OF(fit)) ? fit->shortening : 1; }

/* Goes over to Newton's method as the minimum comes near, or as rounding hides the gain. */
INLINE void adapt_loss_floor(fit_progress *fit, real hidden_gain) {
    const real gain = real_max(fit->gain - hidden_gain, 0);
    const real remoteness = quick_sqrt(gain * quick_reciprocal(real_max(cost_of_inliers(fit), REAL_MIN)));
    fit->shortening = fit->loss_floor / LEAST_OUTLIER_CURVATURE;
    fit->loss_floor = real_min(real_max(8 * remoteness, LEAST_OUTLIER_CURVATURE), 1);
}

#endif
