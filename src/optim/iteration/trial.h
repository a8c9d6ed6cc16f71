/* Turns an evaluation into a factor, and makes it the best point. */
#ifndef OPTGPU_OPTIM_ITERATION_TRIAL_H
#define OPTGPU_OPTIM_ITERATION_TRIAL_H

#include "optim/iteration/active_set.h"
#include "optim/iteration/verdict.h"

/* Sets `lengths`, and whether the next evaluation must be careful too. Returns whether all is finite. */
RARE bool measure_triangle(int n, fit_progress *fit) {
    bool finite = true, needs_care = fit->unit != 1;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const real length = safe_length(j + 1, &fit->tried[AT(0, j)]), pivot = fit->tried[AT(j, j)];
        fit->lengths[j] = length;
        finite &= is_finite(4 * length);
        needs_care |= !is_fixed(fit, j) && !sums_suffice(length * length, pivot * pivot);
    }
    fit->careful = needs_care || !finite;
    return finite;
}

INLINE bool factor_sums(int n, fit_progress *fit) {
    if (full_rank(n, fit) < n)
        isolate_fixed_in_sums(n, fit);
    const bool sound = sums_to_factor(n, fit->tried, fit->lengths);
    if (full_rank(n, fit) < n)
        leave_fixed_out_of_factor(n, fit);
    return sound;
}

/* Returns the rank, or -1 if `tried` is of no use. */
INLINE int factor_trial(int n, fit_progress *fit) {
    const int bounds = IS_CONSTRAINED(fit) ? hold_all_on_bounds(n, fit) : 0;
    if (fit->careful) {
        if (!measure_triangle(n, fit))
            return -1;
    } else {
        if (!factor_sums(n, fit))
            return -1;
        fit->greatest_rank = full_rank(n, fit);
        if (bounds == 0)
            return full_rank(n, fit);
        invert_diagonal(n, fit->tried);
    }
    return factor_free_columns(n, fit, bounds);
}

/* Sorts the columns that are zero into those that a parameter held at zero explains, and the others. */
RARE void count_idle_parameters(int n, fit_progress *fit) {
    int64_t held_at_zero = 0;
    UNROLL_IN_KERNEL
    for (int k = 0; k < n; k++)
        if (k < 63 && fit->best[k] == 0 && (is_fixed(fit, k) || is_held(fit, k)))
            held_at_zero |= (int64_t)1 << k;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        if (fit->lengths[j] > REAL_MIN || is_fixed(fit, j))
            continue;
        if (IS_CONSTRAINED(fit) && (fit->muted_by[j] & held_at_zero) != 0)
            fit->muted_count++;
        else
            fit->has_idle_parameter = true;
    }
}

INLINE void accept_trial(int n, fit_progress *fit, int rank, real gain) {
    copy_reals(n, fit->best, fit->trial);
    copy_reals(SYSTEM_SIZE(n), fit->factor, fit->tried);
    fit->cost = fit->tried[AT(n, n)];
    fit->gain = gain;
    fit->rank = rank;
    fit->rounding = estimate_rounding(n, fit);
    UNROLL
    for (int j = 0; j < n; j++) {
        fit->scale[j] = real_max(fit->scale[j], fit->lengths[j]);
        if (IS_CONSTRAINED(fit))
            fit->held[j] = fit->holding[j];
    }
    fit->has_idle_parameter = false;
    fit->muted_count = 0;
    if (rank < full_rank(n, fit))
        count_idle_parameters(n, fit);
    if (is_robust(LOSS_OF(fit)))
        adapt_loss_floor(fit);
}

#endif
