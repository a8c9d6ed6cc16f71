/* Connects a slot's iteration with the steps of its finite differences. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_SLOT_DIFFERENCES_H
#define OPTGPU_OPTIM_LOCKSTEP_SLOT_DIFFERENCES_H

#include "optim/lockstep/slot.h"

/* Below this share of the cost, the errors of forward differences may soon be all of the gain. */
#define GAIN_FOR_CENTRAL BY_PRECISION(1e-9, 1e-3)

/* Central differences also begin this far ahead of the cost tolerance, which spares a confirmation. */
#define TOLERANCES_FOR_CENTRAL 1000

INLINE bool takes_differences(const fit_slot *slot) { return slot->steps.columns != NULL; }

INLINE void begin_differences(fit_slot *slot, const fit_job *job) {
    const fit_progress *fit = &slot->fit;
    slot->steps.job = job;
    slot->steps.parameters = fit->trial;
    slot->steps.lower = fit->constrained ? fit->lower : NULL;
    slot->steps.upper = fit->constrained ? fit->upper : NULL;
    optgpu_begin_steps(&slot->steps);
}

INLINE real tried_length(const fit_progress *fit, int j) {
    if (is_fixed(fit, j))
        return 0;
    if (fit->careful)
        return safe_length(j + 1, &fit->tried[AT(0, j)]);
    return fit->given_lengths ? fit->given_lengths[j] : sqrt(fit->tried[AT(j, j)]);
}

/* Returns whether the iteration may have the evaluation, whose cost is useful. If so it has set the errors. */
INLINE bool review_differences(int n, fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    column_steps *columns = slot->steps.columns;
    for (int j = 0; j < n; j++) {
        const real length = tried_length(fit, j);
        const bool is_lost =
            !is_finite(length) || (length * length < SMALLEST_SUM && slot->steps.findings[j].slope > 0);
        if (is_lost && !fit->careful) {
            fit->careful = true;
            return false;
        }
        columns[j].length = (double)length;
    }
    const real data = is_robust(fit->loss) ? 0 : fit->root_points * fit->data_size;
    const real residual = sqrt(tried_cost_of_inliers(n, fit));
    const step_review review =
        optgpu_review_steps(&slot->steps, (double)(data + residual), (double)largest_term(fit, residual));
    if (review == STEPS_UNDEFINED)
        fit->tried[AT(n, n)] = (real)NAN;
    if (review != STEPS_GOOD)
        return review == STEPS_UNDEFINED;
    fit->jacobian_error = 0;
    for (int j = 0; j < n; j++) {
        fit->column_errors[j] = (real)columns[j].error;
        fit->jacobian_error = real_max(fit->jacobian_error, fit->column_errors[j]);
    }
    return true;
}

/* Central differences take over near the end, and wherever forward ones may be why the fit is in trouble. */
INLINE void choose_next_differences(int n, fit_slot *slot, const fit_settings *settings, bool was_forward) {
    const fit_progress *fit = &slot->fit;
    const real share = real_max(GAIN_FOR_CENTRAL, TOLERANCES_FOR_CENTRAL * (real)settings->cost_tolerance);
    /* A start of zeros always needs a restart. */
    const bool was_stuck = fit->futile_restarts > 0 && fit->restart_cost < fit->start_cost;
    if (fit->started && (fit->gain <= share * cost_of_inliers(fit) + rounding_level(fit, 1) || was_stuck))
        optgpu_finish_with_central_steps(&slot->steps);
    slot->steps.stays_central |= was_forward && fit->rank < fit->greatest_rank;
    slot->steps.is_central |= fit->rank < full_rank(n, fit);
}

#endif
