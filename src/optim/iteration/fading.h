/* An amplitude whose term is too small for the cost to show has faded, as has that of a peak far outside the
 * data. The parameters of its shape are then on a plateau, although their tiny columns may be independent. */
#ifndef OPTGPU_OPTIM_ITERATION_FADING_H
#define OPTGPU_OPTIM_ITERATION_FADING_H

#include "optim/iteration/loss.h"

/* A faded term is at most this share of the residual. */
#define FADED BY_PRECISION(1e-10, 1e-6)

INLINE int64_t amplitudes_of(const fit_progress *fit, int j) { return fit->muted_by[2 * j] & ~muting_bit(j); }

/* Sets `has_faded_term`, given `lengths`. Returns a bit for each faded amplitude that is free to grow. A term
 * of exactly zero may be the answer, and is judged by its zero columns. */
INLINE int64_t find_faded(int n, fit_progress *fit) {
    const real level = FADED * quick_sqrt(tried_cost_of_inliers(n, fit));
    int64_t amplitudes = 0, small = 0, on_bounds = 0;
    UNROLL
    for (int j = 0; j < n; j++) {
        const real value = fit->trial[j], length = fit->lengths[j];
        amplitudes |= amplitudes_of(fit, j);
        small |= length * fabs(value) < level && value != 0 && length > REAL_MIN ? muting_bit(j) : 0;
        on_bounds |=
            IS_CONSTRAINED(fit) && (value == fit->lower[j] || value == fit->upper[j]) ? muting_bit(j) : 0;
    }
    fit->has_faded_term = (amplitudes & small) != 0;
    return amplitudes & small & ~on_bounds;
}

/* Zeroes their shapes' columns in a triangle, so that the next step is spent on the amplitudes. */
RARE void clear_faded_columns(int n, fit_progress *fit, int64_t faded) {
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        if ((amplitudes_of(fit, j) & faded) == 0 || (muting_bit(j) & faded) != 0)
            continue;
        fit->lengths[j] = 0;
        UNROLL_IN_KERNEL
        for (int i = 0; i <= j; i++)
            fit->tried[AT(i, j)] = 0;
    }
}

#endif
