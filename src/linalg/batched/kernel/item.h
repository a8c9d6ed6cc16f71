/* The course of one item, of any shape, from its arrays through the work area and back. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_ITEM_H
#define OPTGPU_LINALG_BATCHED_KERNEL_ITEM_H

#include "linalg/batched/kernel/cholesky.h"
#include "linalg/batched/kernel/solve.h"
#include "linalg/batched/kernel/svd.h"

/* Pivots are held as reals, in which those that are valid are exact. An element may count as read-only, since
 * none is read again once it has been written. */
INLINE real load_element(batch_view view, array_form form, int64_t index) {
    return form.holds_pivots ? (real)READ_ONLY_AT(PLAIN_POINTER(const int64_t, view.address) + index)
                             : READ_ONLY_AT(PLAIN_POINTER(const real, view.address) + index);
}

INLINE void store_element(batch_view view, array_form form, int64_t index, real value) {
    if (form.holds_pivots)
        PLAIN_POINTER(int64_t, view.address)[index] = (int)value;
    else
        PLAIN_POINTER(real, view.address)[index] = value;
}

INLINE void clear_flags(const team *t) {
    FOR_ENTRIES (flag, 0, ITEM_FLAGS)
        flags_of(t)[flag] = 0;
}

/* Returns the pivot at fault, counted from 1, or 0. */
INLINE int compute(const team *t, const batch_arguments *args) {
    if (ROUTINE == GETRF)
        return factor_lu(t);
    if (ROUTINE == POTRF)
        return factor_cholesky(t);
    if (ROUTINE == GETRS || ROUTINE == POTRS)
        return solve(t);
    if (ROUTINE == GEQRF)
        factor_qr(t);
    else if (ROUTINE == ORGQR)
        form_q(t);
    else
        decompose(t, (real)args->tolerance, args->max_sweeps);
    return 0;
}

/* The leader stores the item's status, and says whether its results are to be kept. */
INLINE void conclude(const team *t, const batch_arguments *args, int64_t item, int pivot) {
    WORK real *flags = flags_of(t);
    team_barrier();
    if (is_leader(t) && item < args->count) {
        const bool is_stopped = pivot > 0 && ROUTINE != GETRF;
        const int info = flags[FLAG_INVALID] != 0     ? INFO_INVALID
                         : is_stopped                 ? pivot
                         : flags[FLAG_OVERFLOW] != 0  ? INFO_OVERFLOW
                         : flags[FLAG_UNSETTLED] != 0 ? INFO_UNSETTLED
                                                      : pivot;
        PLAIN_POINTER(int, args->arrays[ITEM_INFO].address)[item] = info;
        flags[FLAG_KEPT] = info != INFO_INVALID && info != INFO_OVERFLOW && !is_stopped ? 1 : 0;
    }
    work_barrier();
}

INLINE void copy_array(const team *t, const batch_arguments *args, int which, int64_t item, bool is_inward) {
    const array_form form = form_of(t->shape, which);
    const batch_view view = args->arrays[which];
    FOR_COLUMNS (j, 0, (is_inward ? form.is_read : form.is_written) ? form.columns : 0) {
        const int64_t column = item * view.stride + j * view.ld;
        WORK real *copy = t->work + form.start + j * form.column_step;
        FOR_ROWS (i, form.part == PART_LOWER ? j : 0, form.part == PART_UPPER ? j + 1 : form.rows) {
            if (is_inward)
                copy[i * form.row_step] = load_element(view, form, column + i);
            else
                store_element(view, form, column + i, copy[i * form.row_step]);
        }
    }
}

/* For a team that has the group to itself. */
INLINE void run_item(const team *t, const batch_arguments *args, int64_t item) {
    clear_flags(t);
    UNROLL
    for (int which = 0; which < ITEM_INFO; which++)
        copy_array(t, args, which, item, true);
    team_barrier();
    conclude(t, args, item, compute(t, args));
    UNROLL
    for (int which = 0; which < ITEM_INFO; which++)
        if (flags_of(t)[FLAG_KEPT] != 0)
            copy_array(t, args, which, item, false);
}

#endif
