/* Decides for how long a fit may have an approximate J'J. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_SLOT_PRECISION_H
#define OPTGPU_OPTIM_LOCKSTEP_SLOT_PRECISION_H

#include "optim/lockstep/slot.h"

/* An approximate pivot says nothing of the rank unless its square is this share of its column's. */
#define CLEAR_APPROXIMATE_PIVOT REAL(1e-3)

/* Once the gain is below the first share of the cost, a step that leaves the second share of it has stalled. */
#define NEAR_MINIMUM REAL(1e-4)
#define STALLED_CONTRACTION REAL(0.25)

INLINE bool has_clear_pivots(int n, const evaluation *answer) {
    const real *factor = answer->system, *lengths = answer->lengths;
    bool clear = true;
    for (int j = 0; j < n; j++) {
        const real ratio = lengths[j] * factor[AT(j, j)];
        clear &= CLEAR_APPROXIMATE_PIVOT * ratio * ratio < 1;
    }
    return clear;
}

INLINE void promote(fit_slot *slot) {
    slot->was_promoted = true;
    slot->may_approximate = false;
}

INLINE void review_precision(fit_slot *slot, const fit_settings *settings, real earlier_gain) {
    const fit_progress *fit = &slot->fit;
    const real contraction = fit->gain / earlier_gain;
    const real final_gain = (real)settings->cost_tolerance * cost_of_inliers(fit) + rounding_level(fit, 1);
    if (fit->gain * contraction <= final_gain)
        slot->may_approximate = false; /* The next evaluation is likely the last. */
    else if (fit->gain < NEAR_MINIMUM * cost_of_inliers(fit) && contraction > STALLED_CONTRACTION)
        promote(slot);
}

/* The narrow type's rounding can pass for a clear pivot, and a step along that direction goes anywhere. So a
 * fit that turns out ill-conditioned, or stalls, gets full precision's answer only by starting over. */
INLINE bool distrusts_approximations(const fit_slot *slot, const fit_settings *settings) {
    const fit_progress *fit = &slot->fit;
    return slot->took_approximate_steps && settings->max_iterations != CANCELLED &&
           (fit->state == FIT_STALLED || (fit->state == FIT_RUNNING && (fit->careful || fit->has_poor_sums)));
}

#endif
