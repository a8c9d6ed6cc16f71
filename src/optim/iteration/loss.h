/* Makes a point's loss look like a square. A row of the Jacobian is multiplied by a weight, and its residual is
 * replaced, so that J'r is half the gradient of the loss and J'J models half its curvature.
 *
 * A floor limits how little or how much curvature a point may claim while a fit seeks its minimum. Errors are
 * defined without that help, so a fit that wants them ends with one more evaluation. */
#ifndef OPTGPU_OPTIM_ITERATION_LOSS_H
#define OPTGPU_OPTIM_ITERATION_LOSS_H

#include "optim/iteration/progress.h"

/* From here on, 1 + x^2 is x^2, which may overflow. */
#define FAR_OUTLIER BY_PRECISION(1e100, 1e12)

/* The share of its weight that an outlier keeps in the curvature, close to the minimum. */
#define LEAST_OUTLIER_CURVATURE REAL(0.01)

/* The counts that all empty bins below the floor may expect between them. */
#define COUNTS_BELOW_FLOOR REAL(0.25)

INLINE bool is_robust(int loss) { return loss != LOSS_SQUARES && loss != LOSS_POISSON; }

/* Returns the loss. Floor 1 is iterative reweighting, which is safe but slow; floor 0 is Newton's method. */
INLINE real weigh_outlier(int loss, real scale, real least_curvature, real *residual, real *weight) {
    const real size = fabs(*residual), ratio = size * quick_reciprocal(scale);
    const bool is_far = ratio > FAR_OUTLIER;
    const real z = is_far ? 0 : ratio * ratio;
    real slope = 0, curvature = 0; /* rho', and (rho' + 2 z rho'') / rho' */
    real cost = 0;
    if (loss == LOSS_HUBER) {
        slope = ratio <= 1 ? 1 : quick_reciprocal(ratio);
        curvature = ratio <= 1 ? 1 : 0;
        cost = ratio <= 1 ? size * size : scale * (2 * size - scale);
    } else if (loss == LOSS_SOFT_L1) {
        const real root = is_far ? ratio : quick_sqrt(1 + z);
        slope = quick_reciprocal(root);
        curvature = slope * slope;
        cost = 2 * size * (size * quick_reciprocal(root + 1));
    } else {
        slope = is_far ? quick_reciprocal(ratio) * quick_reciprocal(ratio) : quick_reciprocal(1 + z);
        curvature = 2 * slope - 1;
        const real rho = log1p(is_far ? ratio : z) * (is_far ? 2 : 1);
        cost = ratio < REAL_EPSILON ? size * size : scale * (scale * rho);
    }
    curvature = real_max(curvature, least_curvature);
    *weight = quick_sqrt(slope * curvature);
    *residual *= *weight * quick_reciprocal(curvature);
    return cost;
}

/* (d + (1 - d) log(1 - d)) / d^2, whose terms cancel where d is small. */
INLINE real deviance_series(real d) {
    const real tail = 1 / REAL(30.0) + d * (1 / REAL(42.0) + d * (1 / REAL(56.0) + d * (1 / REAL(72.0))));
    return REAL(0.5) + d * (1 / REAL(6.0) + d * (1 / REAL(12.0) + d * (1 / REAL(20.0) + d * tail)));
}

/* Fisher scoring: replaces the model's value by a residual, and returns the deviance.
 * An empty bin that expects next to nothing would forbid any step that raises it, and so make
 * a false minimum; its weight is that of `least_expected`. */
INLINE real weigh_count(real count, real least_expected, real *value, real *weight) {
    const real expected = *value;
    const real variance = ((count == 0) & (expected < least_expected)) ? least_expected : expected;
    *weight = quick_rsqrt(variance);
    *value = (variance - count) * *weight;
    const real d = *value * *weight;
    const real near = *value * *value * deviance_series(d);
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
INLINE real cost_of_inliers(const fit_progress *fit) {
    if (!is_robust(LOSS_OF(fit)))
        return fit->cost;
    const real length = fit->root_points * scale_in_units(fit);
    return real_min(fit->cost, length * length);
}

INLINE real first_loss_floor(const fit_progress *fit, real largest_count) {
    if (LOSS_OF(fit) != LOSS_POISSON)
        return 1;
    const real one_count = largest_count > 0 ? real_min(largest_count, 1) : 1;
    return COUNTS_BELOW_FLOOR * (one_count * point_unit(fit)) * quick_reciprocal((real)fit->points);
}

/* Goes over to Newton's method as the minimum comes near. */
INLINE void adapt_loss_floor(fit_progress *fit) {
    const real remoteness = quick_sqrt(fit->gain * quick_reciprocal(real_max(cost_of_inliers(fit), REAL_MIN)));
    fit->loss_floor = real_min(real_max(8 * remoteness, LEAST_OUTLIER_CURVATURE), 1);
}

INLINE real loss_floor_for_errors(const fit_progress *fit) {
    return LOSS_OF(fit) == LOSS_POISSON ? SMALLEST_SUM : 1;
}

#endif
