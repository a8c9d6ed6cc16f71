/* Turns an evaluation into a factor, and makes it the best point. */
#ifndef OPTGPU_OPTIM_ITERATION_TRIAL_H
#define OPTGPU_OPTIM_ITERATION_TRIAL_H

#include "optim/iteration/active_set.h"
#include "optim/iteration/fading.h"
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

INLINE bool compute_factor(int n, fit_progress *fit) {
    if (full_rank(n, fit) < n)
        isolate_fixed_in_sums(n, fit);
    bool sound = false;
    if (!DONE_BY_LAPACK(
            n, fit,
            sound = wide_sums_to_factor(n, fit->tried, fit->lengths, sums_suffice, fit->lapack_space)) &&
        !DONE_IF_WIDE(n, sound = factor_by_columns(n, fit->tried, fit->lengths, sums_suffice, fit->spare)))
        sound = sums_to_factor(n, fit->tried, fit->lengths);
    return sound;
}

#ifndef KERNEL_PRELUDE
RARE bool check_given_factor(int n, fit_progress *fit) {
    bool sound = true;
    for (int j = 0; j < n; j++) {
        const real length = fit->lengths[j] = fit->given_lengths[j], pivot = 1 / fit->tried[AT(j, j)];
        sound &= sums_suffice(length * length, pivot * pivot);
    }
    return sound;
}

INLINE bool sums_are_definite(real length_squared, real pivot_squared) {
    return length_squared >= SMALLEST_SUM && pivot_squared > 0 && is_finite(pivot_squared);
}

/* OPTGPU_SOLVER_CHOLESKY's way, which goes on with a poor factor. */
RARE bool factor_any_sums(int n, fit_progress *fit) {
    if (fit->given_lengths) {
        copy_reals(n, fit->lengths, fit->given_lengths);
    } else {
        isolate_fixed_in_sums(n, fit);
        if (!fit->lapack_space)
            sums_to_factor(n, fit->tried, fit->lengths);
        else if (!wide_sums_to_factor(n, fit->tried, fit->lengths, sums_are_definite, fit->lapack_space))
            return false;
    }
    bool definite = true;
    for (int j = 0; j < n; j++) {
        const real length = fit->lengths[j], pivot = 1 / fit->tried[AT(j, j)];
        definite &= sums_are_definite(length * length, pivot * pivot);
        fit->has_poor_sums |= !sums_suffice(length * length, pivot * pivot);
    }
    return definite;
}

/* Returns whether it may, and so did. */
INLINE bool swap_systems(fit_progress *fit) {
    real *const earlier = fit->factor;
    if (fit->swaps_systems) {
        fit->factor = fit->tried;
        fit->tried = earlier;
    }
    return fit->swaps_systems;
}
#endif

INLINE bool factor_sums(int n, fit_progress *fit) {
    const bool sound = ON_HOST(fit->takes_any_sums)  ? ON_HOST(factor_any_sums(n, fit))
                       : ON_HOST(fit->given_lengths) ? ON_HOST(check_given_factor(n, fit))
                                                     : compute_factor(n, fit);
    if (full_rank(n, fit) < n)
        leave_fixed_out_of_factor(n, fit);
    return sound;
}

/* Returns the rank, or -1 if `tried` is of no use. */
INLINE int factor_trial(int n, fit_progress *fit, const fit_settings *settings) {
    const bool has_bounds = IS_CONSTRAINED(fit) && touches_bounds(n, fit);
    if (fit->careful) {
        if (!measure_triangle(n, fit))
            return -1;
        const int64_t faded = find_faded(n, fit);
        if (faded != 0) {
            clear_faded_columns(n, fit, faded);
            fit->careful = true;
        }
        /* An amplitude may grow 1e38-fold to fit one point. Only full rank shows that it left the plateau. */
        if (fit->has_faded_term)
            fit->greatest_rank = full_rank(n, fit);
    } else {
        if (!factor_sums(n, fit) || find_faded(n, fit) != 0)
            return -1;
        if (!ON_HOST(has_coarse_columns(fit)))
            fit->greatest_rank = full_rank(n, fit);
        if (!has_bounds && !ON_HOST(has_coarse_columns(fit)))
            return full_rank(n, fit);
        invert_diagonal(n, fit->tried);
    }
    (void)ON_HOST(fit->given_step = NULL);
    return factor_free_columns(n, fit, has_bounds, greatest_final_gain(n, fit, settings));
}

/* Counts the trial's columns that are zero: all, or only those that a parameter held at 0 or 1 explains. */
RARE int count_idle_columns(int n, const fit_progress *fit, bool only_muted) {
    int64_t held_at_zero = 0, held_at_one = 0;
    UNROLL_IN_KERNEL
    for (int k = 0; k < n; k++) {
        const int64_t bit = only_muted && (is_fixed(fit, k) || fit->holding[k]) ? muting_bit(k) : 0;
        held_at_zero |= fit->trial[k] == 0 ? bit : 0;
        held_at_one |= fit->trial[k] == 1 ? bit : 0;
    }
    int count = 0;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        const bool muted =
            ((fit->muted_by[2 * j] & held_at_zero) | (fit->muted_by[2 * j + 1] & held_at_one)) != 0;
        count += fit->lengths[j] <= REAL_MIN && !is_fixed(fit, j) && (muted || !only_muted);
    }
    return count;
}

INLINE int count_muted(int n, const fit_progress *fit, int rank) {
    return IS_CONSTRAINED(fit) && rank < full_rank(n, fit) ? count_idle_columns(n, fit, true) : 0;
}

INLINE void accept_trial(int n, fit_progress *fit, int rank, real gain) {
    copy_reals(n, fit->best, fit->trial);
    fit->cost = fit->tried[AT(n, n)];
    fit->pull = tried_cost_of_inliers(n, fit);
    if (!ON_HOST(swap_systems(fit)))
        copy_reals(SYSTEM_SIZE(n), fit->factor, fit->tried);
    fit->gain = gain;
    (void)ON_HOST((fit->full_step = fit->given_step, fit->has_new_best = true));
    fit->rank = rank;
    fit->rounding = estimate_rounding(n, fit);
    (void)ON_HOST((refine_rounding(n, fit), note_sizes_at_scales(n, fit), true));
    fit->had_fine_start |= !fit->started && fit->rounding < FINE_START * fit->largest_excuse;
    UNROLL
    for (int j = 0; j < n; j++) {
        fit->scale[j] = real_max(fit->scale[j], fit->lengths[j]);
        if (IS_CONSTRAINED(fit))
            fit->held[j] = fit->holding[j];
    }
    fit->muted_count = count_muted(n, fit, rank);
    fit->has_idle_parameter = rank < full_rank(n, fit) && count_idle_columns(n, fit, false) > fit->muted_count;
    fit->has_idle_parameter |= fit->has_faded_term;
    (void)ON_HOST(fit->has_idle_parameter |= has_unreliable_column(n, fit));
    if (is_robust(LOSS_OF(fit)))
        adapt_loss_floor(fit, rounding_level(fit, 1));
}

#endif
