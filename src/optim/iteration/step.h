/* The two ways to shorten a Gauss-Newton step that is longer than the radius. Both find the full step
 * in `trial` and leave theirs there, with its length and the decrease that it promises. */
#ifndef OPTGPU_OPTIM_ITERATION_STEP_H
#define OPTGPU_OPTIM_ITERATION_STEP_H

#include "optim/iteration/progress.h"

/* A step within this share of the radius counts as on it. */
#define RADIUS_SLACK REAL(0.1)
#define MOST_DAMPING_TRIES 16

INLINE real scaled_length(int n, const real *scale, const real *step) {
    real sum = 0;
    UNROLL
    for (int j = 0; j < n; j++)
        sum += (scale[j] * step[j]) * (scale[j] * step[j]);
    return quick_sqrt(sum);
}

INLINE void solve_for_step(int n, const real *factor, real *step) {
    if (!DONE_IF_WIDE(n, solve_by_columns(n, factor, step)))
        factor_solve(n, factor, step);
}

/* Gauss-Newton's line search keeps the direction. */
RARE void shorten_along_line(int n, fit_progress *fit) {
    const real share = fit->radius / fit->step_length;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        fit->trial[j] *= share;
    fit->step_length = fit->radius;
    fit->promised = share * (2 - share) * fit->gain;
}

/* Minimises |J p - r|^2 + damping |D p|^2, leaving that problem's factor in `tried`. */
INLINE void solve_damped(int n, fit_progress *fit) {
    const real root = quick_sqrt(fit->damping);
    factor_to_triangle(n, fit->factor, fit->tried);
    if (!ON_HOST(fit->evaluator &&
                 fit->evaluator->add_diagonal(fit->evaluator, fit->tried, (double)root, fit->scale)) &&
        !DONE_BY_LAPACK(n, fit, wide_add_diagonal(n, fit->tried, root, fit->scale, fit->lapack_space)) &&
        !DONE_IF_WIDE(n, add_diagonal_by_columns(n, fit->tried, root, fit->scale, fit->spare)))
        triangle_add_diagonal(n, fit->tried, root, fit->scale, fit->spare);
    invert_diagonal(n, fit->tried);
    solve_for_step(n, fit->tried, fit->trial);
    fit->step_length = scaled_length(n, fit->scale, fit->trial);
}

#ifndef KERNEL_PRELUDE
/* Where a few huge rows make the columns look alike, the factor's own step puts all the change on the first
 * parameter. Damping far below every pivot shares it out. Returns false if there is nothing to share. */
RARE bool solve_with_faint_damping(int n, fit_progress *fit) {
    real least_pivot = 1;
    bool has_dependent_column = false;
    for (int j = 0; j < n; j++) {
        if (fit->factor[AT(j, j)] != 0)
            least_pivot = real_min(least_pivot, 1 / (fit->factor[AT(j, j)] * fit->scale[j]));
        else
            has_dependent_column |= safe_length(j, &fit->factor[AT(0, j)]) > 0;
    }
    fit->damping = REAL_EPSILON * least_pivot * least_pivot;
    if (!has_dependent_column || fit->damping < SMALLEST_SUM)
        return false;
    solve_damped(n, fit);
    return true;
}

/* Puts the undamped step in `trial`, unless the factor's own is the one to take. */
INLINE bool solve_on_host(int n, fit_progress *fit) {
    if (fit->full_step) {
        copy_reals(n, fit->trial, fit->full_step);
        return true;
    }
    if (fit->svd_space)
        return solve_for_shortest_step(n, fit->factor, fit->trial, fit->svd_space);
    return fit->shares_steps && fit->rank < full_rank(n, fit) && solve_with_faint_damping(n, fit);
}
#endif

/* No damping above |D^-1 J'r| / radius reaches the radius. */
INLINE real greatest_damping(int n, fit_progress *fit) {
    factor_to_triangle(n, fit->factor, fit->tried);
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        fit->row[j] = triangle_slope(n, fit->tried, j, fit->scale[j]);
    return safe_length(n, fit->row) * quick_reciprocal(fit->radius);
}

/* Newton's correction to the damping, on the nearly linear equation 1 / |D p| = 1 / radius. */
INLINE real damping_correction(int n, fit_progress *fit, const real *factor) {
    const real inverse_length = quick_reciprocal(fit->step_length);
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        fit->row[j] = fit->scale[j] * (fit->scale[j] * fit->trial[j] * inverse_length);
    factor_solve_transposed(n, factor, fit->row);
    real curvature = 0;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        curvature += fit->row[j] * fit->row[j];
    return (fit->step_length - fit->radius) * quick_reciprocal(fit->radius * curvature);
}

/* |R p|^2 + 2 damping |D p|^2, which has no cancellation. */
INLINE real damped_promise(int n, const fit_progress *fit) {
    real promised = 2 * fit->damping * fit->step_length * fit->step_length;
    UNROLL_IN_KERNEL
    for (int i = 0; i < n; i++) {
        const real change = factor_row_times(n, fit->factor, i, fit->trial);
        promised += change * change;
    }
    return promised;
}

/* Levenberg-Marquardt in Moré's form: finds the damping that puts the step on the radius, and leaves that
 * problem's factor in `tried`. */
RARE void shorten_by_damping(int n, fit_progress *fit) {
    real low = 0, high = greatest_damping(n, fit);
    real next = fit->rank == full_rank(n, fit) ? damping_correction(n, fit, fit->factor) : 0;
    KEEP_ROLLED
    for (int tries = 0; tries < MOST_DAMPING_TRIES; tries++) {
        const bool bracketed = next > low && next < high;
        fit->damping = bracketed ? next : real_max(REAL(1e-3) * high, quick_sqrt(low) * quick_sqrt(high));
        solve_damped(n, fit);
        if (fabs(fit->step_length - fit->radius) <= RADIUS_SLACK * fit->radius)
            break;
        if (fit->step_length < fit->radius)
            high = fit->damping;
        else
            low = fit->damping;
        next = fit->damping + damping_correction(n, fit, fit->tried);
    }
    fit->promised = damped_promise(n, fit);
}

#endif
