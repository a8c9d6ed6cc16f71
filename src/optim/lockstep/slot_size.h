/* Observations give a fit its unit, and limit what rounding may excuse. A callback without any must get both
 * from its residuals. Those of the start serve, unless rounding is large beside them: then the fit may be
 * nearly exact, or a parameter may be a large offset. One evaluation at a distance tells these apart. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_SLOT_SIZE_H
#define OPTGPU_OPTIM_LOCKSTEP_SLOT_SIZE_H

#include "optim/iteration/box.h"
#include "optim/lockstep/slot.h"

/* The share by which a measurement moves the parameters. It is applied again where the model is undefined. */
#define MEASURING_SHARE REAL(0.125)
#define LEAST_MEASURING_SHARE REAL(1e-3)

/* A unit leaves the longest column this far from overflow. */
#define ROOM_FOR_COLUMNS REAL(1e4)

INLINE bool is_measuring(const fit_slot *slot) { return slot->size.share > 0; }

/* Follows fit_begin, and any change of the size or the unit. */
INLINE void apply_size(fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    fit->value_size = (real)fmin(slot->size.length * (double)fit->unit, (double)REAL_MAX);
    fit->has_measured_size = slot->size.is_measured;
    fit->largest_excuse = real_min(slot->size.excuse * fit->unit, LARGEST_EXCUSE * fit->value_size);
}

INLINE void change_unit(fit_slot *slot, real unit) {
    fit_progress *fit = &slot->fit;
    const real ratio = unit / fit->unit;
    fit->start_cost = real_min(fit->start_cost * ratio * ratio, REAL_MAX);
    fit->unit = slot->size.unit = unit;
    fit->careful = true;
    slot->ceiling = REAL_MAX;
}

/* For the evaluation of a start. Returns false if that must be repeated in another unit. */
INLINE bool admit_start(int n, fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    const real cost = fit->tried[AT(n, n)], residual = sqrt(tried_cost_of_inliers(n, fit));
    if (slot->size.length == 0 && fit->unit == 1 && (isinf(cost) || residual > LARGE_DATA)) {
        change_unit(slot, isinf(cost) ? 1 / LARGE_DATA / LARGE_DATA : unit_for(residual));
        return false;
    }
    if (slot->size.length == 0 && is_finite(residual))
        slot->size.length = (double)residual / (double)fit->unit;
    apply_size(slot);
    return true;
}

/* For a fit that has ended. Returns a larger unit if underflow may have decided that, else the present one. */
INLINE real unit_for_verdict(int n, const fit_slot *slot) {
    const fit_progress *fit = &slot->fit;
    const real size = real_max(sqrt(cost_of_inliers(fit)), fit->rounding / MODEL_EPSILON(fit));
    if (size >= SMALL_DATA)
        return fit->unit;
    real longest = 1 / ROOM_FOR_COLUMNS;
    for (int j = 0; j < n; j++)
        longest = real_max(longest, fit->scale[j]);
    const real wanted = unit_for(real_max(real_max(size, sqrt(REAL_MIN)) / fit->unit, REAL_MIN)),
               unit = real_min(wanted, REAL_MAX / ROOM_FOR_COLUMNS / longest * fit->unit);
    return unit > 2 * fit->unit ? unit : fit->unit;
}

/* Whether the rounding that the parameters' terms suggest would matter beside the residuals. */
INLINE bool size_matters(const fit_progress *fit) {
    return fit->cost > 0 &&
           4 * fit->root_points * fit->term_rounding > LARGEST_EXCUSE * sqrt(cost_of_inliers(fit));
}

/* The shares differ, or a ratio of two parameters would not change. */
INLINE void place_measurement(int n, fit_slot *slot, real share) {
    fit_progress *fit = &slot->fit;
    for (int j = 0; j < n; j++) {
        const real change = share * (1 - (real)j / (real)(2 * n)) * fit->best[j];
        fit->trial[j] = fit->best[j] - change;
        if (fit->constrained && into_box(fit, j, fit->trial[j]) != fit->trial[j]) {
            const real near = into_box(fit, j, fit->trial[j]), far = into_box(fit, j, fit->best[j] + change);
            fit->trial[j] = fabs(far - fit->best[j]) > fabs(near - fit->best[j]) ? far : near;
        }
    }
    slot->size.share = share;
}

INLINE void begin_measurement(int n, fit_slot *slot) {
    slot->size.verdict = slot->fit.state;
    slot->fit.state = FIT_RUNNING;
    place_measurement(n, slot, MEASURING_SHARE);
}

/* Takes the cost in `tried`. Returns false if it asks for another evaluation. */
INLINE bool end_measurement(int n, fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    /* The misfit was there before, and says nothing of how far the values moved. */
    const real share = slot->size.share, length = sqrt(fabs(fit->tried[AT(n, n)] - fit->cost)) / share;
    if (!is_finite(length) && share * MEASURING_SHARE >= LEAST_MEASURING_SHARE) {
        place_measurement(n, slot, share * MEASURING_SHARE);
        return false;
    }
    if (is_finite(length)) {
        const real terms = fit->term_rounding / MODEL_EPSILON(fit);
        slot->size.length =
            (double)real_max(real_min(length, terms), sqrt(cost_of_inliers(fit))) / (double)fit->unit;
        slot->size.is_measured = true;
    }
    slot->size.share = 0;
    fit->state = slot->size.verdict;
    return true;
}

/* After a measurement, whether the fit that had ended might end otherwise with the new size. */
INLINE bool size_upsets_verdict(int n, fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    const real earlier_size = fit->value_size;
    const bool was_measured = fit->has_measured_size;
    apply_size(slot);
    if (fit->state == FIT_STALLED)
        return fit->value_size > 2 * earlier_size ||
               (has_coarse_values(fit) && fit->has_measured_size && !was_measured);
    const real excused = fit->has_idle_parameter || fit->rank < full_rank(n, fit) ? fit->cost : fit->gain;
    return sqrt(excused) > fit->largest_excuse;
}

#endif
