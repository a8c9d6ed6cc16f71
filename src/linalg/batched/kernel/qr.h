/* Householder's QR, and the product of its reflectors. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_QR_H
#define OPTGPU_LINALG_BATCHED_KERNEL_QR_H

#include "linalg/batched/kernel/team.h"

#include "linalg/batched/kernel/scalars.h"

/* Puts the largest magnitude of each column in the spare room. */
INLINE void measure_columns(const team *t) {
    const int n = t->shape.n;
    FOR_TURNS (first, 0, n) {
        const int j = first + t->squad;
        const real size = largest_entry(t, a_column(t, lesser(j, n - 1)), 0, t->shape.m).size;
        if (j < n && t->lane == 0)
            spare_of(t)[j] = size;
    }
    team_barrier();
}

/* Applies the reflector whose x is below the diagonal of column k to the columns after it. */
INLINE void reflect_columns(const team *t, int k, reflector h) {
    const int m = t->shape.m, n = t->shape.n;
    WORK const real *x = a_column(t, k);
    FOR_TURNS (first, k + 1, n) {
        /* A squad without a column reads one that nobody writes. */
        WORK real *y = a_column(t, first + t->squad < n ? first + t->squad : k);
        /* Only the first lane touches row k. */
        const real sum = own_dot(t, x, y, k + 1, m);
        const real weight = h.tau * lanes_sum(sum * h.factor + (t->lane == 0 ? y[k] : 0));
        if (first + t->squad < n) {
            if (t->lane == 0)
                y[k] -= weight;
            FOR_ROWS (i, k + 1, m)
                y[i] -= x[i] * (weight * h.factor);
        }
    }
    team_barrier();
}

/* The reflectors do not depend on the scale of a column, so each is brought to about 1. */
INLINE void factor_qr(const team *t) {
    const int m = t->shape.m, n = t->shape.n;
    check_a(t, FLAG_INVALID);
    measure_columns(t);
    FOR_COLUMNS (j, 0, n) {
        const real down = scaling_for(spare_of(t)[j]).down;
        FOR_ROWS (i, 0, m)
            a_column(t, j)[i] *= down;
    }
    team_barrier();
    for (int k = 0; k < lesser(m, n); k++) {
        WORK real *x = a_column(t, k);
        const reflector h = reflector_for(x[k], lanes_dot(t, x, x, k + 1, m));
        reflect_columns(t, k, h);
        FOR_ENTRIES (i, k + 1, m)
            x[i] *= h.factor;
        if (is_leader(t)) {
            x[k] = h.beta;
            vector_of(t)[k] = h.tau;
        }
    }
    team_barrier();
    FOR_COLUMNS (j, 0, n) {
        const real up = scaling_for(spare_of(t)[j]).up;
        FOR_ROWS (i, 0, lesser(j + 1, m))
            a_column(t, j)[i] *= up;
        flag_unless_finite(t, FLAG_OVERFLOW, a_column(t, j), 0, lesser(j + 1, m));
    }
}

INLINE void check_reflectors(const team *t) {
    FOR_COLUMNS (j, 0, t->shape.k)
        flag_unless_finite(t, FLAG_INVALID, a_column(t, j), j + 1, t->shape.m);
    flag_unless_finite(t, FLAG_INVALID, vector_of(t), 0, t->shape.k);
}

INLINE void form_q(const team *t) {
    const int m = t->shape.m;
    check_reflectors(t);
    FOR_COLUMNS (j, 0, t->shape.n)
        FOR_ROWS (i, 0, j < t->shape.k ? j : m)
            a_column(t, j)[i] = i == j ? 1 : 0;
    team_barrier();
    for (int k = t->shape.k - 1; k >= 0; k--) {
        const reflector h = {0, vector_of(t)[k], 1};
        reflect_columns(t, k, h);
        FOR_ENTRIES (i, k + 1, m)
            a_column(t, k)[i] *= -h.tau;
        if (is_leader(t))
            a_column(t, k)[k] = 1 - h.tau;
        team_barrier();
    }
    check_a(t, FLAG_OVERFLOW);
}

#endif
