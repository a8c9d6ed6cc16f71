/* A formula shows which parameters silence others at 0 or 1, as an amplitude does its shape's. A callback must
 * be asked: if a zero column comes back once the held parameters leave those values, it is no plateau. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_SLOT_MUTING_H
#define OPTGPU_OPTIM_LOCKSTEP_SLOT_MUTING_H

#include "optim/iteration/box.h"
#include "optim/lockstep/slot_differences.h"

INLINE bool may_mute(const fit_progress *fit, int k) {
    return is_held(fit, k) && muting_bit(k) != 0 && (fit->best[k] == 0 || fit->best[k] == 1);
}

/* For a fit that has ended. Returns whether it asks for an evaluation at `trial`. */
INLINE bool begin_muting_test(int n, fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    if (slot->muting != MUTING_UNTESTED || fit->state != FIT_STALLED || !fit->has_idle_parameter)
        return false;
    bool has_suspect = false;
    for (int k = 0; k < n; k++) {
        const real distance = may_mute(fit, k) ? NUDGE * real_min(fit->upper[k] - fit->lower[k], 1) : 0;
        fit->trial[k] = fit->best[k] + (distance > 0 && fit->best[k] == fit->upper[k] ? -distance : distance);
        has_suspect |= distance > 0;
    }
    if (has_suspect) {
        slot->muting = MUTING_IN_TEST;
        fit->state = FIT_RUNNING;
        fit->careful = true;
    }
    return has_suspect;
}

/* Returns whether the evaluation in `tried` excuses a column. */
INLINE bool end_muting_test(int n, fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    int64_t suspects[2] = {0, 0};
    for (int k = 0; k < n; k++)
        suspects[fit->best[k] == 1] |= may_mute(fit, k) ? muting_bit(k) : 0;
    bool excuses = false;
    for (int j = 0; j < n && is_finite(fit->tried[AT(n, n)]); j++) {
        if (!is_held(fit, j) && safe_length(j + 1, &fit->factor[AT(0, j)]) == 0 &&
            tried_length(fit, j) > REAL_MIN) {
            fit->muted_by[2 * j] = suspects[0];
            fit->muted_by[2 * j + 1] = suspects[1];
            excuses = true;
        }
    }
    slot->muting = MUTING_KNOWN;
    return excuses;
}

#endif
