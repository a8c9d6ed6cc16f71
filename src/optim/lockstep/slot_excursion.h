/* Finite differences cannot tell redundant parameters from the floor of a shallow valley, and steps that are
 * shared among equal columns can keep a symmetric start on a saddle. So a callback's fit that converges with
 * too low a rank is moved along the open directions and run again. Only redundancy leaves its cost and its rank
 * the same. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_SLOT_EXCURSION_H
#define OPTGPU_OPTIM_LOCKSTEP_SLOT_EXCURSION_H

#include "optim/iteration/box.h"
#include "optim/lockstep/slot.h"

/* The greatest share by which it moves a parameter. */
#define EXCURSION_SHARE BY_PRECISION(0.5, 0.9)

/* Where the model is undefined, it goes this share as far, a few times over. */
#define SHORTER_EXCURSION REAL(0.125)
enum { MOST_SHORTENINGS = 2 };

/* A parameter with less than this share in a dependent column takes no part. */
#define LEAST_PART REAL(0.01)

/* Two runs may end this many blurs and tolerances apart. */
#define EXCURSION_MARGIN 2

/* Given the coefficients in `row` that cancel column j, adds that direction to `trial`. The parameter that it
 * changes most shrinks, unless a bound is in the way. */
INLINE void move_along_open_direction(fit_progress *fit, int j, real share) {
    real greatest = 0;
    int leader = j;
    fit->row[j] = -fit->lengths[j];
    for (int i = 0; i <= j; i++) {
        const bool takes_part = fabs(fit->row[i]) > LEAST_PART * fit->lengths[j];
        fit->row[i] = fit->lengths[i] > 0 ? fit->row[i] / fit->lengths[i] : 0;
        const real change = takes_part && fit->best[i] != 0 ? fit->row[i] / fit->best[i] : 0;
        if (fabs(change) > fabs(greatest)) {
            greatest = change;
            leader = i;
        }
    }
    const real shrunk = (1 - share) * fit->best[leader];
    const bool is_blocked = fit->constrained && into_box(fit, leader, shrunk) != shrunk;
    for (int i = 0; i <= j && greatest != 0; i++)
        fit->trial[i] += (is_blocked ? share : -share) * (fit->row[i] / greatest);
}

/* Returns whether there is an open direction, and if so leaves the new start in `trial`. */
INLINE bool set_out(int n, fit_slot *slot, const fit_settings *settings) {
    fit_progress *fit = &slot->fit;
    const int open_count = full_rank(n, fit) - fit->rank - fit->muted_count;
    if (fit->state != FIT_CONVERGED || open_count == 0 || is_exact(fit) || is_exact_for_differences(fit))
        return false;
    factor_to_triangle(n, fit->factor, fit->tried);
    copy_reals(n, fit->trial, fit->best);
    for (int j = 0; j < n; j++) {
        fit->lengths[j] = safe_length(j + 1, &fit->tried[AT(0, j)]);
        if (fit->factor[AT(j, j)] != 0 || fit->lengths[j] == 0)
            continue;
        express_by_columns(fit->tried, fit->lengths, j, fit->row);
        move_along_open_direction(fit, j, EXCURSION_SHARE / (real)open_count);
    }
    for (int j = 0; j < n && fit->constrained; j++)
        fit->trial[j] = into_box(fit, j, fit->trial[j]);
    copy_reals(n, slot->trip.home, fit->best);
    slot->trip.stage = EXCURSION_AWAY;
    slot->trip.shortenings = 0;
    slot->trip.home_rank = slot->trip.greatest_rank = fit->rank;
    slot->trip.home_cost = fit->cost;
    slot->trip.margin =
        EXCURSION_MARGIN * (cost_blur(fit) + (real)settings->cost_tolerance * cost_of_inliers(fit));
    return true;
}

/* A better point is kept. Otherwise this returns true, with the earlier answer in `trial`. */
INLINE bool turn_home(int n, fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    const real change = fit->cost - slot->trip.home_cost;
    if (change < -slot->trip.margin) {
        if (fit->state == FIT_CONVERGED && fit->rank + fit->muted_count < full_rank(n, fit) && !is_exact(fit))
            fit->state = FIT_STALLED;
        return false;
    }
    const bool was_cut_short = fit->state == FIT_ITERATION_LIMIT || fit->state == FIT_CANCELLED;
    const bool is_redundant = change <= slot->trip.margin && slot->trip.greatest_rank == slot->trip.home_rank;
    slot->trip.verdict = is_redundant ? FIT_CONVERGED : was_cut_short ? fit->state : FIT_STALLED;
    slot->trip.stage = EXCURSION_BACK;
    copy_reals(n, fit->trial, slot->trip.home);
    return true;
}

/* For a fit that has ended. Returns whether it must begin again at `trial`. */
INLINE bool excursion_goes_on(int n, fit_slot *slot, const fit_settings *settings) {
    if (slot->trip.stage == EXCURSION_NONE)
        return set_out(n, slot, settings);
    if (slot->trip.stage == EXCURSION_AWAY && slot->fit.state == FIT_NOT_FINITE &&
        slot->trip.shortenings++ < MOST_SHORTENINGS) {
        for (int j = 0; j < n; j++)
            slot->fit.trial[j] =
                slot->trip.home[j] + SHORTER_EXCURSION * (slot->fit.best[j] - slot->trip.home[j]);
        return true;
    }
    if (slot->trip.stage == EXCURSION_AWAY)
        return turn_home(n, slot);
    if (slot->fit.state == FIT_CONVERGED)
        slot->fit.state = slot->trip.verdict;
    return false;
}

#endif
