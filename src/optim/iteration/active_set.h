/* Decides which of the parameters that lie on a bound stay there: those that the gradient pushes outward.
 * Before a fit may end, each must also be pushed outward once the others have moved, which is the KKT condition
 * of the linearised problem. */
#ifndef OPTGPU_OPTIM_ITERATION_ACTIVE_SET_H
#define OPTGPU_OPTIM_ITERATION_ACTIVE_SET_H

#include "optim/iteration/rank.h"
#include "optim/iteration/verdict.h"

/* 1 on a lower bound, -1 on an upper one, else 0. A fixed parameter is on neither. */
INLINE real bound_side(const fit_progress *fit, int j) {
    return (fit->trial[j] == fit->lower[j] ? REAL(1.0) : 0) - (fit->trial[j] == fit->upper[j] ? REAL(1.0) : 0);
}

/* Holds nothing yet, and returns whether there is anything to decide. */
INLINE bool touches_bounds(int n, fit_progress *fit) {
    bool touches = false;
    UNROLL
    for (int j = 0; j < n; j++) {
        fit->holding[j] = false;
        touches |= bound_side(fit, j) != 0;
    }
    return touches;
}

/* Gives each fixed parameter a column of its own in the sums, which explains nothing. */
INLINE void isolate_fixed_in_sums(int n, fit_progress *fit) {
    UNROLL
    for (int j = 0; j <= n; j++) {
        UNROLL
        for (int i = 0; i <= j && i < n; i++)
            if (is_fixed(fit, i) || (j < n && is_fixed(fit, j)))
                fit->tried[AT(i, j)] = i == j ? 1 : 0;
    }
}

INLINE void leave_fixed_out_of_factor(int n, fit_progress *fit) {
    UNROLL
    for (int j = 0; j < n; j++)
        if (is_fixed(fit, j))
            fit->tried[AT(j, j)] = fit->lengths[j] = 0;
}

/* Copies `spare` to `tried` with zeros for the held columns, and returns their number. */
INLINE int take_free_columns(int n, fit_progress *fit) {
    int held_count = 0;
    UNROLL_IN_KERNEL
    for (int j = 0; j <= n; j++) {
        const bool left_out = j < n && fit->holding[j];
        held_count += left_out;
        UNROLL_IN_KERNEL
        for (int i = 0; i <= j; i++)
            fit->tried[AT(i, j)] = left_out ? 0 : fit->spare[AT(i, j)];
    }
    return held_count;
}

#ifndef KERNEL_PRELUDE
/* As a share of the residual. `row` holds the coefficients that cancel column j, once it has length 1. Coarse
 * differences could explain any push, so only one that counts as level is doubted, and none in fp32. */
INLINE real push_error_of_differences(int n, const fit_progress *fit, int j) {
    if (REAL_BITS == 32 || fit->jacobian_error == 0 || is_unreliable(fit, j))
        return 0;
    real error = fit->column_errors[j];
    for (int k = 0; k < n; k++)
        error += fit->column_errors[k] * fabs(fit->row[k]) * fit->lengths[k];
    return real_min(MARGIN_FOR_DIFFERENCES * error, STATIONARY_COSINE);
}
#endif

/* Whether the residual that the factor in `tried` leaves pushes the held parameter j out of the box. If the
 * free columns can stand in for its own, that push is only the rounding of what cancels. */
INLINE bool stays_pushed_outward(int n, fit_progress *fit, int j, real residual) {
    const real inverse_length = quick_reciprocal(real_max(fit->lengths[j], REAL_MIN));
    real *overlap = fit->row, slope = triangle_slope(n, fit->spare, j, fit->lengths[j]), cancelled = 1;
    UNROLL_IN_KERNEL
    for (int k = 0; k < n; k++) {
        overlap[k] = 0;
        UNROLL_IN_KERNEL
        for (int i = 0; i <= j && i <= k; i++)
            overlap[k] += fit->spare[AT(i, j)] * inverse_length * fit->spare[AT(i, k)];
    }
    factor_solve_transposed(n, fit->tried, overlap);
    UNROLL_IN_KERNEL
    for (int k = n - 1; k >= 0; k--) {
        slope -= overlap[k] * fit->tried[AT(k, n)];
        UNROLL_IN_KERNEL
        for (int later = k + 1; later < n; later++)
            overlap[k] -= fit->tried[AT(k, later)] * overlap[later];
        overlap[k] *= fit->tried[AT(k, k)];
        cancelled += fabs(overlap[k]) * fit->lengths[k];
    }
    real doubt = REAL_EPSILON * (4 + cancelled);
    (void)ON_HOST(doubt += push_error_of_differences(n, fit, j));
    return bound_side(fit, j) * slope > doubt * residual;
}

/* Returns whether it let any parameter go. */
INLINE bool release_for_joint_steps(int n, fit_progress *fit, real residual) {
    bool released = false;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        if (fit->holding[j] && !stays_pushed_outward(n, fit, j, residual)) {
            fit->holding[j] = false;
            released = true;
        }
    }
    return released;
}

/* Turns the triangle in `tried` into the factor of the columns that are neither held nor dependent, given
 * `lengths`. Returns the rank. A fit may end at a gain of `final_gain`. */
RARE int factor_free_columns(int n, fit_progress *fit, bool has_bounds, real final_gain) {
    if (has_bounds) {
        copy_reals(SYSTEM_SIZE(n), fit->spare, fit->tried);
        UNROLL_IN_KERNEL
        for (int j = 0; j < n; j++)
            fit->holding[j] = is_concluding(fit)
                                  ? fit->held[j]
                                  : bound_side(fit, j) * triangle_slope(n, fit->spare, j, fit->lengths[j]) > 0;
    }
    KEEP_ROLLED
    for (;;) {
        const int held_count = has_bounds ? take_free_columns(n, fit) : 0;
        const int rank = held_count + drop_dependent_columns(n, fit);
        invert_diagonal(n, fit->tried);
        if (held_count == 0 || is_concluding(fit) || factor_gain(n, fit->tried) > final_gain ||
            !release_for_joint_steps(n, fit, quick_sqrt(tried_cost_of_inliers(n, fit))))
            return rank;
    }
}

#endif
