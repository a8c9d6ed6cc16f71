/* LU with partial pivoting. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_LU_H
#define OPTGPU_LINALG_BATCHED_KERNEL_LU_H

#include "linalg/batched/kernel/team.h"

#include "linalg/batched/kernel/scalars.h"

/* Records step k, and returns the first pivot that is 0 so far. An entry that overflows either becomes a pivot
 * or spoils the rest of its column, so only the pivots need a check. */
INLINE int note_pivot(const team *t, int k, candidate pivot, int first_zero) {
    flag_if(t, FLAG_OVERFLOW, (pivot.size < 0) | (pivot.size > REAL_MAX));
    if (is_leader(t))
        vector_of(t)[k] = (real)(pivot.index + 1);
    return first_zero == 0 && pivot.size == 0 ? k + 1 : first_zero;
}

/* The columns after a panel take all its steps at once, so they are read and written less often. */
enum { PANEL = 4 };

INLINE int panel_end(int k, int n) { return lesser(k - k % PANEL + PANEL, n); }

/* From row `from` down, subtracts from column j multiples of `width` columns that begin at k. */
INLINE void eliminate(const team *t, int k, int width, int j, int from, WORK const real *multiples, int step) {
    real held[PANEL];
    UNROLL
    for (int l = 0; l < width; l++)
        held[l] = multiples[l * step];
    INDEPENDENT
    FOR_ROWS (i, from, t->shape.m) {
        real entry = a_column(t, j)[i];
        UNROLL
        for (int l = 0; l < width; l++)
            entry -= a_column(t, k + l)[i] * held[l];
        a_column(t, j)[i] = entry;
    }
}

/* Finishes the rows of U beside the panel that begins at k, and then updates the rows below. */
INLINE void apply_panel(const team *t, int k) {
    FOR_ENTRIES (j, k + PANEL, t->shape.n) {
        UNROLL
        for (int l = 0; l < PANEL; l++) {
            UNROLL
            for (int i = l + 1; i < PANEL; i++)
                a_column(t, j)[k + i] -= a_column(t, k + l)[k + i] * a_column(t, j)[k + l];
        }
    }
    team_barrier();
    FOR_COLUMNS (j, k + PANEL, t->shape.n)
        eliminate(t, k, PANEL, j, k + PANEL, a_column(t, j) + k, 1);
}

INLINE int factor_lu(const team *t) {
    const int n = t->shape.n;
    int first_zero = 0;
    check_a(t, FLAG_INVALID);
    for (int k = 0; k < n; k++) {
        WORK real *column = a_column(t, k);
        const candidate pivot = largest_entry(t, column, k, n);
        const divisor by = divisor_for(column[pivot.index]);
        first_zero = note_pivot(t, k, pivot, first_zero);
        team_barrier();
        FOR_ENTRIES (j, 0, n)
            exchange(a_column(t, j) + k, a_column(t, j) + pivot.index);
        team_barrier();
        FOR_ENTRIES (i, k + 1, n)
            column[i] = divided(column[i], by);
        team_barrier();
        FOR_COLUMNS (j, k + 1, panel_end(k, n))
            eliminate(t, k, 1, j, k + 1, a_column(t, j) + k, 1);
        if (k % PANEL == PANEL - 1)
            apply_panel(t, k + 1 - PANEL);
        team_barrier();
    }
    return first_zero;
}

#endif
