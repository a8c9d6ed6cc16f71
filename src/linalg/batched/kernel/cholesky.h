/* Cholesky's factor, in the lower triangle. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_CHOLESKY_H
#define OPTGPU_LINALG_BATCHED_KERNEL_CHOLESKY_H

#include "linalg/batched/kernel/lu.h"

/* An entry that overflows spoils the pivot of its row, so the factor needs no other check. */
INLINE int first_not_positive(int k, real pivot, int so_far) {
    return so_far == 0 && !(pivot > 0) ? k + 1 : so_far;
}

INLINE int factor_cholesky(const team *t) {
    const int n = t->shape.n;
    int failure = 0;
    check_a(t, FLAG_INVALID);
    team_barrier();
    for (int k = 0; k < n; k++) {
        WORK real *column = a_column(t, k);
        const real pivot = column[k], inverse = inverse_root(pivot);
        failure = first_not_positive(k, pivot, failure);
        FOR_ENTRIES (i, k + 1, n)
            column[i] *= inverse;
        team_barrier();
        if (is_leader(t))
            column[k] = root_from(pivot, inverse);
        FOR_COLUMNS (j, k + 1, panel_end(k, n))
            eliminate(t, k, 1, j, j, column + j, 1);
        FOR_COLUMNS (j, k + 1, k % PANEL == PANEL - 1 ? n : 0)
            eliminate(t, k + 1 - PANEL, PANEL, j, j, a_column(t, k + 1 - PANEL) + j, t->shape.pitch);
        team_barrier();
    }
    return failure;
}

#endif
