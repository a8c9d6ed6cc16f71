/* The errors of a finished fit. The covariance is V V', where V is R^-1 times the residuals' deviation. */
#ifndef OPTGPU_OPTIM_ITERATION_UNCERTAINTY_H
#define OPTGPU_OPTIM_ITERATION_UNCERTAINTY_H

#include "optim/iteration/rank.h"

/* A share in cancelling a dependent column counts from this many times its rounding error, or from this size.
 */
#define CLEAR_SHARE 16
#define CERTAIN_SHARE REAL(1e-2)

INLINE bool was_fitted(const fit_progress *fit) {
    return fit->state != FIT_NOT_FINITE && fit->state != FIT_INVALID_DATA &&
           !ON_HOST(fit->state == FIT_NOT_BEGUN);
}

INLINE int64_t degrees_of_freedom(int n, const fit_progress *fit) {
    int determined = fit->rank;
    UNROLL
    for (int j = 0; j < n; j++)
        determined -= is_held(fit, j);
    return fit->points - determined;
}

/* Makes `scale` infinite for each dependent column, and for the columns that combine to give it. */
RARE void mark_undetermined(int n, fit_progress *fit) {
    factor_to_triangle(n, fit->factor, fit->tried);
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        fit->lengths[j] = safe_length(j + 1, &fit->tried[AT(0, j)]);
        if (fit->factor[AT(j, j)] != 0)
            continue;
        fit->scale[j] = (real)INFINITY;
        const real rounding = pivot_rounding(fit, j);
        UNROLL_IN_KERNEL
        for (int i = 0; i < j; i++) {
            const real doubt = CLEAR_SHARE * rounding * (fit->scale[i] * fit->lengths[i]);
            if (fabs(fit->row[i]) > real_min(doubt, CERTAIN_SHARE * fit->lengths[j]))
                fit->scale[i] = (real)INFINITY;
        }
    }
}

INLINE int parameter_state(const fit_progress *fit, int j, real deviation) {
    if (!was_fitted(fit))
        return PARAMETER_NOT_FITTED;
    if (is_fixed(fit, j) || is_held(fit, j))
        return is_held(fit, j) ? PARAMETER_AT_BOUND : PARAMETER_FIXED;
    if (is_finite(fit->scale[j]) && deviation != deviation)
        return PARAMETER_NO_FREEDOM;
    return is_finite(fit->scale[j] * deviation) ? PARAMETER_ESTIMATED : PARAMETER_UNDETERMINED;
}

INLINE void store_covariance(int n, fit_progress *fit, GLOBAL real *covariance) {
    const bool is_multiplied = DONE_BY_LAPACK(n, fit, wide_times_transpose(n, fit->spare, fit->lapack_space)) ||
                               DONE_IF_WIDE(n, times_transpose_by_columns(n, fit->spare));
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        UNROLL_IN_KERNEL
        for (int i = 0; i <= j; i++) {
            const real sum = is_multiplied ? fit->spare[AT(i, j)] : triangle_rows_product(n, fit->spare, i, j);
            const bool is_zero = was_fitted(fit) && (is_fixed(fit, i) || is_fixed(fit, j));
            covariance[i * n + j] = covariance[j * n + i] = is_zero ? 0 : sum;
        }
    }
}

/* Each array is this fit's own, or null. */
RARE void store_uncertainty(int n, fit_progress *fit, GLOBAL real *errors, GLOBAL real *covariance,
                            GLOBAL int *states) {
    const int64_t freedom = degrees_of_freedom(n, fit);
    const real deviation = fit->has_absolute_errors ? fit->unit
                           : freedom > 0            ? sqrt(fit->cost / (real)freedom)
                                                    : (real)NAN;
    if (!was_fitted(fit))
        fill_reals(SYSTEM_SIZE(n), fit->factor, 0);
    if (!DONE_BY_LAPACK(n, fit, wide_invert(n, fit->factor, fit->spare, fit->scale, fit->lapack_space)) &&
        !DONE_IF_WIDE(n, invert_by_columns(n, fit->factor, fit->spare, fit->scale, fit->row)))
        factor_invert(n, fit->factor, fit->spare, fit->scale, fit->row);
    if (fit->rank < full_rank(n, fit))
        mark_undetermined(n, fit);
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const int state = parameter_state(fit, j, deviation);
        const real multiplier = state == PARAMETER_ESTIMATED ? deviation : (real)NAN;
        if (states)
            states[j] = state;
        if (errors)
            errors[j] = state == PARAMETER_FIXED ? 0 : multiplier * fit->scale[j];
        UNROLL_IN_KERNEL
        for (int k = j; k < n; k++)
            fit->spare[AT(j, k)] *= multiplier;
    }
    if (covariance)
        store_covariance(n, fit, covariance);
}

#endif
