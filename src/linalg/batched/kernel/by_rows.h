/* LU, Cholesky and their solves with every LANES-th row in a lane's registers. The work area passes each
 * finished row or column to the other lanes. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_BY_ROWS_H
#define OPTGPU_LINALG_BATCHED_KERNEL_BY_ROWS_H

#include "linalg/batched/kernel/cholesky.h"
#include "linalg/batched/kernel/solve.h"

#define ROWS_EACH ((N + LANES - 1) / LANES)
#define FOR_OWN_ROWS(r) \
    UNROLL_ON_GPU \
    for (int r = 0; r < ROWS_EACH; r++)

/* A lane whose row is past the end reads the last instead. */
INLINE int own_row(const team *t, int r) { return r * LANES + t->lane; }
INLINE int read_row(const team *t, int r) { return lesser(own_row(t, r), N - 1); }

INLINE real from_owner(real value, int row) {
    return LANES > 1 ? subgroup_read(value, thread_in_group() / LANES * LANES + row % LANES) : value;
}

/* Here the work area is row-major. Rows stay in their lanes and only their places are exchanged; a pivot's row
 * goes to its place in the work area, after which only its multipliers matter. */
INLINE int factor_lu_in_registers(const team *t) {
    real rows[ROWS_EACH][N];
    int places[ROWS_EACH], first_zero = 0;
    bool is_valid = true;
    FOR_OWN_ROWS (r) {
        places[r] = own_row(t, r) < N ? own_row(t, r) : -1;
        UNROLL_ON_GPU
        for (int j = 0; j < N; j++) {
            rows[r][j] = t->work[read_row(t, r) * PITCH + j];
            is_valid &= is_finite(rows[r][j]);
        }
    }
    flag_if(t, FLAG_INVALID, !is_valid);
    team_barrier();
    UNROLL_ON_GPU
    for (int k = 0; k < N; k++) {
        candidate pivot = {-1, k};
        FOR_OWN_ROWS (r)
            pivot = better(pivot, places[r] >= k ? fabs(rows[r][k]) : -2, places[r]);
        pivot = lanes_best(pivot);
        first_zero = note_pivot(t, k, pivot, first_zero);
        divisor by = divisor_for(pivot.size);
        FOR_OWN_ROWS (r) {
            if (places[r] == pivot.index) {
                UNROLL_ON_GPU
                for (int j = k; j < N; j++)
                    t->work[k * PITCH + j] = rows[r][j];
            }
            places[r] = places[r] == pivot.index ? k : places[r] == k ? pivot.index : places[r];
        }
        team_barrier();
        by.inverse = copysign(by.inverse, t->work[k * PITCH + k]);
        FOR_OWN_ROWS (r)
            rows[r][k] = divided(rows[r][k], by);
        UNROLL_ON_GPU
        for (int j = k + 1; j < N; j++)
            FOR_OWN_ROWS (r)
                rows[r][j] -= rows[r][k] * t->work[k * PITCH + j];
    }
    FOR_OWN_ROWS (r) {
        UNROLL_ON_GPU
        for (int j = 0; j < N - 1; j++)
            if (j < places[r])
                t->work[places[r] * PITCH + j] = rows[r][j];
    }
    return first_zero;
}

/* Entries above the diagonal are computed from whatever is there, and reach nothing. */
INLINE int factor_cholesky_in_registers(const team *t) {
    real rows[ROWS_EACH][N];
    int failure = 0;
    bool is_valid = true;
    FOR_OWN_ROWS (r) {
        UNROLL_ON_GPU
        for (int j = 0; j < lesser((r + 1) * LANES, N); j++) {
            rows[r][j] = t->work[read_row(t, r) + j * PITCH];
            is_valid &= is_finite(rows[r][j]) | (own_row(t, r) < j);
        }
    }
    flag_if(t, FLAG_INVALID, !is_valid);
    team_barrier();
    UNROLL_ON_GPU
    for (int k = 0; k < N; k++) {
        const real pivot = from_owner(rows[k / LANES][k], k), inverse = inverse_root(pivot);
        failure = first_not_positive(k, pivot, failure);
        UNROLL_ON_GPU
        for (int r = k / LANES; r < ROWS_EACH; r++) {
            rows[r][k] *= inverse;
            if (own_row(t, r) < N)
                t->work[own_row(t, r) + k * PITCH] =
                    own_row(t, r) == k ? root_from(pivot, inverse) : rows[r][k];
        }
        team_barrier();
        UNROLL_ON_GPU
        for (int j = k + 1; j < N; j++) {
            UNROLL_ON_GPU
            for (int r = j / LANES; r < ROWS_EACH; r++)
                rows[r][j] -= rows[r][k] * t->work[j + k * PITCH];
        }
    }
    return failure;
}

/* Returns whether the entries that it used are finite. */
INLINE bool substitute_in_registers(const team *t, triangle factor, real *x) {
    bool is_valid = true;
    UNROLL_ON_GPU
    for (int step = 0; step < N; step++) {
        const int k = factor.is_lower ? step : N - 1 - step, owner = k / LANES;
        const real solved = from_owner(over_diagonal(t, factor, read_row(t, owner), x[owner]), k);
        FOR_OWN_ROWS (r) {
            if (factor.is_lower ? r < owner : r > owner)
                continue;
            const real entry = t->work[read_row(t, r) * factor.row_step + k * factor.column_step];
            const bool is_inside = r != owner || (factor.is_lower ? read_row(t, r) > k : read_row(t, r) < k);
            is_valid &= is_finite(entry) | !is_inside;
            x[r] = is_inside ? x[r] - entry * solved : x[r];
        }
    }
    FOR_OWN_ROWS (r)
        x[r] = over_diagonal(t, factor, read_row(t, r), x[r]);
    return is_valid;
}

INLINE int solve_in_registers(const team *t) {
    bool is_valid = true;
    FOR_OWN_ROWS (r)
        is_valid &= is_finite(t->work[read_row(t, r) * (PITCH + 1)]);
    const int first_zero = begin_solve(t);
    KEEP_ROLLED
    FOR_TURNS (first, 0, K) {
        WORK real *b = b_column(t, lesser(first + t->squad, K - 1));
        real x[ROWS_EACH];
        FOR_OWN_ROWS (r)
            x[r] = own_row(t, r) < N && first + t->squad < K ? b[own_row(t, r)] : 0;
        is_valid &= substitute_in_registers(t, triangle_of(t->shape, true), x);
        is_valid &= substitute_in_registers(t, triangle_of(t->shape, false), x);
        FOR_OWN_ROWS (r)
            if (own_row(t, r) < N && first + t->squad < K)
                b[own_row(t, r)] = x[r];
    }
    flag_if(t, FLAG_INVALID, !is_valid);
    team_barrier();
    end_solve(t);
    return first_zero;
}

#endif
