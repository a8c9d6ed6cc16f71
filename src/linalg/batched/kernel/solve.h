/* Solves with the factors of LU or Cholesky. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_SOLVE_H
#define OPTGPU_LINALG_BATCHED_KERNEL_SOLVE_H

#include "linalg/batched/kernel/team.h"

#include "linalg/batched/kernel/scalars.h"

/* One of the two triangles: the lower is solved downwards. */
typedef struct {
    int row_step, column_step;
    bool is_lower, has_unit_diagonal;
} triangle;

INLINE triangle triangle_of(item_shape s, bool is_lower) {
    const bool is_mirrored = is_cholesky(s) && !is_lower;
    const triangle made = {is_mirrored ? s.pitch : 1, is_mirrored ? 1 : s.pitch, is_lower,
                           !is_cholesky(s) && is_lower != (s.is_adjoint != 0)};
    return made;
}

INLINE void check_b(const team *t, int flag) {
    FOR_COLUMNS (j, 0, t->shape.k)
        flag_unless_finite(t, flag, b_column(t, j), 0, t->shape.n);
}

/* A bad pivot is replaced, so that it leads nowhere outside the item. */
INLINE void check_pivots(const team *t) {
    FOR_ENTRIES (i, 0, vector_length(t->shape)) {
        const bool is_bad = vector_of(t)[i] < 1 || vector_of(t)[i] > (real)t->shape.n;
        flag_if(t, FLAG_INVALID, is_bad);
        if (is_bad)
            vector_of(t)[i] = 1;
    }
}

INLINE void permute_b(const team *t) {
    const int n = t->shape.n;
    FOR_ENTRIES (j, 0, t->shape.k) {
        for (int step = 0; step < n; step++) {
            const int i = t->shape.is_adjoint ? n - 1 - step : step;
            exchange(b_column(t, j) + i, b_column(t, j) + ((int)vector_of(t)[i] - 1));
        }
    }
    team_barrier();
}

/* Returns the first 0 on the diagonal, counted from 1. */
INLINE int invert_diagonal(const team *t) {
    const int n = t->shape.n;
    FOR_ENTRIES (i, 0, n) {
        const divisor by = divisor_for(a_column(t, i)[i]);
        spare_of(t)[i] = by.boost;
        spare_of(t)[n + i] = by.inverse;
    }
    int first = n;
    FOR_ROWS (i, 0, n)
        first = a_column(t, i)[i] == 0 ? lesser(first, i) : first;
    UNROLL
    for (int mask = 1; mask < LANES; mask *= 2)
        first = lesser(first, subgroup_read_xor_int(first, mask));
    return first < n ? first + 1 : 0;
}

INLINE real over_diagonal(const team *t, triangle factor, int i, real x) {
    const divisor by = {spare_of(t)[i], spare_of(t)[t->shape.n + i]};
    return factor.has_unit_diagonal ? x : divided(x, by);
}

/* An entry is divided in place only at the end, since until then other lanes read it. */
INLINE void substitute(const team *t, triangle factor) {
    const int n = t->shape.n;
    for (int step = 0; step < n; step++) {
        const int k = factor.is_lower ? step : n - 1 - step;
        const int from = factor.is_lower ? k + 1 : 0, to = factor.is_lower ? n : k;
        FOR_COLUMNS (j, 0, t->shape.k) {
            WORK real *b = b_column(t, j);
            const real solved = over_diagonal(t, factor, k, b[k]);
            FOR_ROWS (i, from, to)
                b[i] -= t->work[i * factor.row_step + k * factor.column_step] * solved;
        }
        team_barrier();
    }
    FOR_COLUMNS (j, 0, t->shape.k)
        FOR_ROWS (i, 0, n)
            b_column(t, j)[i] = over_diagonal(t, factor, i, b_column(t, j)[i]);
    team_barrier();
}

/* What comes before the substitutions. Returns the first 0 on the diagonal. */
INLINE int begin_solve(const team *t) {
    check_b(t, FLAG_INVALID);
    check_pivots(t);
    const int first_zero = invert_diagonal(t);
    team_barrier();
    if (ROUTINE == GETRS && !t->shape.is_adjoint)
        permute_b(t);
    return first_zero;
}

INLINE void end_solve(const team *t) {
    if (ROUTINE == GETRS && t->shape.is_adjoint)
        permute_b(t);
    check_b(t, FLAG_OVERFLOW);
}

INLINE int solve(const team *t) {
    check_a(t, FLAG_INVALID);
    const int first_zero = begin_solve(t);
    substitute(t, triangle_of(t->shape, true));
    substitute(t, triangle_of(t->shape, false));
    end_solve(t);
    return first_zero;
}

#endif
