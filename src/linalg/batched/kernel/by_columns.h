/* QR and the product of its reflectors with a column in each lane's registers. No sum crosses lanes, so they
 * need not be in one subgroup. Reflectors are read from the work area. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_BY_COLUMNS_H
#define OPTGPU_LINALG_BATCHED_KERNEL_BY_COLUMNS_H

#include "linalg/batched/kernel/qr.h"

#define FOR_ALL_ROWS(i, from) \
    UNROLL_ON_GPU \
    for (int i = (from); i < M; i++)

INLINE void read_column(const team *t, int j, int from, real *x) {
    FOR_ALL_ROWS (i, from)
        x[i] = t->work[i + j * PITCH];
}

INLINE void write_column(const team *t, int j, int from, const real *x) {
    FOR_ALL_ROWS (i, from)
        t->work[i + j * PITCH] = x[i];
}

INLINE void check_column(const team *t, int flag, const real *x) {
    bool is_valid = true;
    FOR_ALL_ROWS (i, 0)
        is_valid &= is_finite(x[i]);
    flag_if(t, flag, !is_valid);
}

/* Over the rows after k, in two sums that do not wait for each other. */
INLINE real tail_dot(const real *x, const real *y, int k) {
    real sums[2] = {0, 0};
    FOR_ALL_ROWS (i, k + 1)
        sums[i % 2] += x[i] * y[i];
    return sums[0] + sums[1];
}

INLINE void reflect(real *y, const real *x, int k, real tau, real factor) {
    const real weight = tau * (y[k] + factor * tail_dot(x, y, k));
    y[k] -= weight;
    FOR_ALL_ROWS (i, k + 1)
        y[i] -= x[i] * (weight * factor);
}

INLINE void store_own_column(const team *t, const real *y) {
    team_barrier();
    if (t->lane < N) {
        write_column(t, t->lane, 0, y);
        check_column(t, FLAG_OVERFLOW, y);
    }
}

/* A finished column keeps its x until the end, when all lanes scale theirs at once. */
INLINE void factor_qr_in_registers(const team *t) {
    real y[M], magnitude = 0, factor = 0;
    read_column(t, lesser(t->lane, N - 1), 0, y);
    check_column(t, FLAG_INVALID, y);
    FOR_ALL_ROWS (i, 0)
        magnitude = fabs(y[i]) > magnitude ? fabs(y[i]) : magnitude;
    const scaling scale = scaling_for(magnitude);
    FOR_ALL_ROWS (i, 0)
        y[i] *= scale.down;
    team_barrier();
    UNROLL_ON_GPU
    for (int k = 0; k < lesser(M, N); k++) {
        real x[M];
        if (t->lane == k)
            write_column(t, k, k, y);
        team_barrier();
        read_column(t, k, k, x);
        const reflector h = reflector_for(x[k], tail_dot(x, x, k));
        reflect(y, x, k, t->lane > k ? h.tau : 0, h.factor);
        if (t->lane == k) {
            y[k] = h.beta;
            factor = h.factor;
            vector_of(t)[k] = h.tau;
        }
    }
    FOR_ALL_ROWS (i, 0)
        y[i] *= i > t->lane ? factor : scale.up;
    store_own_column(t, y);
}

/* A reflector leaves the columns before its own as they are, since they are still 0 in its rows. */
INLINE void form_q_in_registers(const team *t) {
    real y[M];
    check_reflectors(t);
    FOR_ALL_ROWS (i, 0)
        y[i] = i == t->lane ? 1 : 0;
    UNROLL_ON_GPU
    for (int k = K - 1; k >= 0; k--) {
        real x[M];
        read_column(t, k, k + 1, x);
        reflect(y, x, k, vector_of(t)[k], 1);
        /* This only keeps the compiler from loading later reflectors early. */
        team_barrier();
    }
    store_own_column(t, y);
}

#endif
