/* Decides which of the parameters that lie on a bound stay there: those that the best undamped step among all
 * that lead into the box leaves alone. That step's gain is zero just where the KKT conditions hold. */
#ifndef OPTGPU_OPTIM_ITERATION_ACTIVE_SET_H
#define OPTGPU_OPTIM_ITERATION_ACTIVE_SET_H

#include "optim/iteration/rank.h"

/* Changing all doubtful parameters at once is quick, but only changing one at a time is sure to end. */
#define BLOCK_REVISIONS 4
#define REVISIONS_PER_BOUND 3

/* 1 on a lower bound, -1 on an upper one, else 0. A fixed parameter is on neither. */
INLINE real bound_side(const fit_progress *fit, int j) {
    return (fit->trial[j] == fit->lower[j] ? REAL(1.0) : 0) - (fit->trial[j] == fit->upper[j] ? REAL(1.0) : 0);
}

/* Begins by holding every parameter that is on a bound, and returns their number. */
INLINE int hold_all_on_bounds(int n, fit_progress *fit) {
    int count = 0;
    UNROLL
    for (int j = 0; j < n; j++) {
        fit->holding[j] = is_concluding(fit) ? fit->held[j] : bound_side(fit, j) != 0;
        count += fit->holding[j];
    }
    return count;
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

/* Whether the residual that the step in `row` leaves pushes parameter j out of the box, beyond rounding. */
INLINE bool is_pushed_outward(int n, const fit_progress *fit, int j) {
    const real inverse_length = quick_reciprocal(real_max(fit->lengths[j], REAL_MIN));
    real slope = 0;
    UNROLL_IN_KERNEL
    for (int i = 0; i <= j; i++) {
        real rest = fit->spare[AT(i, n)];
        UNROLL_IN_KERNEL
        for (int k = i; k < n; k++)
            rest -= fit->spare[AT(i, k)] * fit->row[k];
        slope += fit->spare[AT(i, j)] * inverse_length * rest;
    }
    return bound_side(fit, j) * slope > 4 * REAL_EPSILON * quick_sqrt(fit->spare[AT(n, n)]);
}

/* Principal pivoting on the factor in `tried`. Returns whether it changed `holding`. Where rounding makes it
 * cycle, it ends by letting go, which can only overstate the gain. */
INLINE bool revise_holding(int n, fit_progress *fit, int revision, int bounds) {
    const bool may_hold = revision < BLOCK_REVISIONS + REVISIONS_PER_BOUND * bounds;
    bool changed = false;
    factor_solve(n, fit->tried, fit->row);
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        if (changed && revision >= BLOCK_REVISIONS)
            continue;
        if (fit->holding[j] ? !is_pushed_outward(n, fit, j)
                            : may_hold && bound_side(fit, j) * fit->row[j] > 0) {
            fit->holding[j] = !fit->holding[j];
            changed = true;
        }
    }
    return changed;
}

/* Turns the triangle in `tried` into the factor of the columns that are neither held nor dependent, given
 * `lengths`. Returns the rank. */
RARE int factor_free_columns(int n, fit_progress *fit, int bounds) {
    const bool has_bounds = IS_CONSTRAINED(fit) && bounds > 0;
    if (has_bounds)
        copy_reals(SYSTEM_SIZE(n), fit->spare, fit->tried);
    KEEP_ROLLED
    for (int revision = 0;; revision++) {
        const int held_count = has_bounds ? take_free_columns(n, fit) : 0;
        const int rank = held_count + drop_dependent_columns(n, fit);
        invert_diagonal(n, fit->tried);
        if (!has_bounds || is_concluding(fit) || !revise_holding(n, fit, revision, bounds))
            return rank;
    }
}

#endif
