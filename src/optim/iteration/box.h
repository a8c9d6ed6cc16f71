/* Keeps a fit inside its bounds. A step that meets one leaves that parameter there, and turns towards the best
 * point that the others can then reach, so the promised decrease grows all along its path. */
#ifndef OPTGPU_OPTIM_ITERATION_BOX_H
#define OPTGPU_OPTIM_ITERATION_BOX_H

#include "optim/iteration/rank.h"

/* How far a start moves off a bound at which the model is undefined. */
#define NUDGE REAL(1e-3)

/* Reads a fit's bounds, any array of which may be null, after its start. Returns whether they admit that. */
INLINE bool read_box(int n, fit_progress *fit, GLOBAL const real *lower, GLOBAL const real *upper,
                     GLOBAL const int *fixed) {
    bool admits_start = true;
    UNROLL
    for (int j = 0; j < n; j++) {
        const real low = lower ? lower[j] : -(real)INFINITY, high = upper ? upper[j] : (real)INFINITY;
        admits_start &= (low <= fit->trial[j]) & (fit->trial[j] <= high);
        const bool stays = fixed && fixed[j] != 0;
        fit->lower[j] = stays ? fit->trial[j] : low;
        fit->upper[j] = stays ? fit->trial[j] : high;
    }
    return admits_start;
}

INLINE real into_box(const fit_progress *fit, int j, real value) {
    return value < fit->lower[j] ? fit->lower[j] : value > fit->upper[j] ? fit->upper[j] : value;
}

/* Returns whether any parameter moved. */
RARE bool nudge_off_bounds(int n, fit_progress *fit) {
    bool moved = false;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const real start = fit->trial[j];
        const real distance = NUDGE * real_min(fit->upper[j] - fit->lower[j], start != 0 ? fabs(start) : 1);
        fit->trial[j] += start == fit->lower[j] ? distance : start == fit->upper[j] ? -distance : 0;
        moved |= fit->trial[j] != start;
    }
    return moved;
}

INLINE bool step_leaves_box(int n, const fit_progress *fit) {
    bool leaves = false;
    UNROLL
    for (int j = 0; j < n; j++) {
        const real target = fit->best[j] - fit->trial[j];
        leaves |= (target < fit->lower[j]) | (target > fit->upper[j]);
    }
    return leaves;
}

/* Moves `position` along the step in `trial` as far as the box allows, and gives the share that is left.
 * Returns the parameter that stopped it, or n. */
INLINE int walk_to_bound(int n, const fit_progress *fit, real *position, real *share_left) {
    int blocker = n;
    real share = 1;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const real room = position[j] - (fit->trial[j] > 0 ? fit->lower[j] : fit->upper[j]);
        if (fabs(room) < share * fabs(fit->trial[j])) {
            share = fabs(room / fit->trial[j]);
            blocker = j;
        }
    }
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const real bound = fit->trial[j] > 0 ? fit->lower[j] : fit->upper[j];
        position[j] = j == blocker ? bound : into_box(fit, j, position[j] - share * fit->trial[j]);
    }
    *share_left = 1 - share;
    return blocker;
}

/* Takes a column out of the factor in `tried`. A column that depended on it may take its place, but not with
 * a pivot that is only rounding. */
INLINE void remove_column(int n, fit_progress *fit, int removed) {
    invert_diagonal(n, fit->tried);
    KEEP_ROLLED
    while (removed < n) {
        UNROLL_IN_KERNEL
        for (int j = 0; j < n; j++) {
            UNROLL_IN_KERNEL
            for (int i = 0; i <= j; i++)
                fit->tried[AT(i, j)] = j == removed ? 0 : fit->tried[AT(i, j)];
        }
        triangle_empty_row(n, fit->tried, removed, fit->row);
        removed = n;
        UNROLL_IN_KERNEL
        for (int j = n - 1; j >= 0; j--) {
            const real pivot = fit->tried[AT(j, j)];
            if (fit->factor[AT(j, j)] == 0 && pivot > 0 && pivot <= REAL_SQRT_EPSILON * fit->scale[j])
                removed = j;
        }
    }
    invert_diagonal(n, fit->tried);
}

/* Replaces the step in `trial` by the point at which its path through the box ends, and sets its promise.
 * Returns whether a parameter arrives on a bound. */
RARE bool bend_step(int n, fit_progress *fit) {
    real *position = fit->lengths;
    copy_reals(n, position, fit->best);
    if (fit->damping == 0)
        copy_reals(SYSTEM_SIZE(n), fit->tried, fit->factor);
    UNROLL_IN_KERNEL
    for (int i = 0; i < n; i++)
        fit->tried[AT(i, n)] = factor_row_times(n, fit->tried, i, fit->trial);
    KEEP_ROLLED
    for (int turn = 0; turn <= n; turn++) {
        real share_left = 0;
        const int blocker = walk_to_bound(n, fit, position, &share_left);
        if (blocker == n)
            break;
        UNROLL_IN_KERNEL
        for (int i = 0; i < n; i++)
            fit->tried[AT(i, n)] *= share_left;
        remove_column(n, fit, blocker);
        factor_solve(n, fit->tried, fit->trial);
    }
    bool arrives = false;
    real promised = 0;
    UNROLL_IN_KERNEL
    for (int i = n - 1; i >= 0; i--) {
        fit->row[i] = fit->best[i] - position[i];
        const real change = factor_row_times(n, fit->factor, i, fit->row);
        promised += change * (2 * fit->factor[AT(i, n)] - change);
        arrives |= fit->row[i] != 0 && (position[i] == fit->lower[i] || position[i] == fit->upper[i]);
        fit->trial[i] = position[i];
    }
    fit->promised = fabs(promised);
    return arrives;
}

#endif
