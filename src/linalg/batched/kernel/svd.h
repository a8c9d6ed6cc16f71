/* The thin SVD of a matrix that is not wide. A becomes U, and B, if there is one, V. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_SVD_H
#define OPTGPU_LINALG_BATCHED_KERNEL_SVD_H

#include "linalg/batched/kernel/jacobi.h"
#include "linalg/batched/kernel/qr.h"

/* Prepares A and B for the rotations, and returns the factor that undoes A's scaling. */
INLINE real begin_svd(const team *t) {
    const int m = t->shape.m, n = t->shape.n;
    measure_columns(t);
    const scaling scale = scaling_for(largest_entry(t, spare_of(t), 0, n).size);
    FOR_COLUMNS (j, 0, n)
        FOR_ROWS (i, 0, whole_units(m, LANES) * LANES)
            a_column(t, j)[i] = i < m ? a_column(t, j)[i] * scale.down : 0;
    FOR_COLUMNS (j, 0, t->shape.k)
        FOR_ROWS (i, 0, whole_units(n, LANES) * LANES)
            b_column(t, j)[i] = i == j ? 1 : 0;
    team_barrier();
    return scale.up;
}

/* Turns the columns into unit vectors and their lengths. The margin covers every column that the rotations,
 * which round their sums otherwise, passed over. */
INLINE void split_off_lengths(const team *t) {
    const int m = t->shape.m, n = t->shape.n;
    FOR_TURNS (first, 0, n) {
        const int j = first + t->squad;
        WORK real *x = a_column(t, lesser(j, n - 1));
        const real squares = lanes_dot(t, x, x, 0, j < n ? m : 0);
        const real length = squares > 2 * NEGLIGIBLE_SQUARES ? sqrt(squares) : 0;
        const divisor by = divisor_for(length);
        FOR_ROWS (i, 0, j < n ? m : 0)
            x[i] = divided(x[i], by);
        if (j < n && t->lane == 0)
            vector_of(t)[j] = length;
    }
    team_barrier();
}

INLINE void sort_by_length(const team *t) {
    const int n = t->shape.n;
    KEEP_ROLLED
    for (int j = 0; j < n - 1; j++) {
        const int longest = largest_entry(t, vector_of(t), j, n).index;
        team_barrier();
        if (is_leader(t))
            exchange(vector_of(t) + j, vector_of(t) + longest);
        FOR_ENTRIES (i, 0, t->shape.k > 0 ? t->shape.m : 0)
            exchange(a_column(t, j) + i, a_column(t, longest) + i);
        FOR_ENTRIES (i, 0, t->shape.k)
            exchange(b_column(t, j) + i, b_column(t, longest) + i);
        team_barrier();
    }
}

/* Takes from column j, of `rows` entries or none, its projection on the columns before it. */
INLINE void project_out(const team *t, int j, int rows) {
    FOR_TURNS (first, 0, j) {
        const int other = first + t->squad;
        const real overlap = lanes_dot(t, a_column(t, lesser(other, j - 1)), a_column(t, j), 0, rows);
        if (other < j && t->lane == 0)
            spare_of(t)[other] = overlap;
    }
    team_barrier();
    for (int other = 0; other < j; other++)
        FOR_ENTRIES (i, 0, rows)
            a_column(t, j)[i] -= spare_of(t)[other] * a_column(t, other)[i];
    team_barrier();
}

/* Fills the empty column j with a unit vector orthogonal to those before it. It starts from the axis that is
 * furthest from them, of which at least 1 / sqrt(m) remains. With no `rows` the team only keeps in step. */
INLINE void complete_basis(const team *t, int j, int rows) {
    WORK real *x = a_column(t, j);
    FOR_ENTRIES (i, 0, rows)
        x[i] = 1;
    for (int other = 0; other < j; other++)
        FOR_ENTRIES (i, 0, rows)
            x[i] = real_max(x[i] - a_column(t, other)[i] * a_column(t, other)[i], REAL(0.0));
    team_barrier();
    const int axis = largest_entry(t, x, 0, rows).index;
    team_barrier();
    FOR_ENTRIES (i, 0, rows)
        x[i] = i == axis ? 1 : 0;
    team_barrier();
    KEEP_ROLLED
    for (int pass = 0; pass < 2; pass++)
        project_out(t, j, rows);
    const divisor by = divisor_for(sqrt(lanes_dot(t, x, x, 0, rows)));
    team_barrier();
    FOR_ENTRIES (i, 0, rows)
        x[i] = divided(x[i], by);
    team_barrier();
}

/* The first column of no length in any item of the group, or n. */
INLINE int least_rank(const team *t) {
    int rank = t->shape.n;
    while (any_in_group(rank > 0 && vector_of(t)[greater(rank - 1, 0)] == 0, t->vote))
        rank--;
    return rank;
}

INLINE void decompose(const team *t, real tolerance, int max_sweeps) {
    const int n = t->shape.n;
    check_a(t, FLAG_INVALID);
    const real up = begin_svd(t);
    orthogonalise(t, tolerance, max_sweeps);
    split_off_lengths(t);
    sort_by_length(t);
    KEEP_ROLLED
    for (int j = least_rank(t); j < t->shape.k; j++)
        complete_basis(t, j, vector_of(t)[j] == 0 ? t->shape.m : 0);
    team_barrier();
    FOR_ENTRIES (j, 0, n) {
        vector_of(t)[j] *= up;
        flag_if(t, FLAG_OVERFLOW, !is_finite(vector_of(t)[j]));
    }
}

#endif
