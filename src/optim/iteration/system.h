/* The linear least-squares problem of one step: minimise |J p - r| over p, then move by -p.
 *
 * A system is the upper triangle of an (n + 1)-square matrix, packed by columns, in one of three forms:
 *
 *   sums       [ J'J  J'r ]     triangle  [ R  z    ]     factor: the triangle with 1 / R_jj on its diagonal,
 *              [      r'r ]               [    r'r  ]     and a row of zeros for each parameter that is left
 * out
 *
 * where J = Q R and z = Q'r. Sums are cheap but square the condition number; rotations do not. */
#ifndef OPTGPU_OPTIM_ITERATION_SYSTEM_H
#define OPTGPU_OPTIM_ITERATION_SYSTEM_H

#include "optim/iteration/packing.h"

/* A sum of squares below this may have lost terms to underflow. */
#define SMALLEST_SUM BY_PRECISION(1e-260, 1e-30)

INLINE void copy_reals(int count, real *to, const real *from) {
    UNROLL
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

INLINE void fill_reals(int count, real *to, real value) {
    UNROLL
    for (int i = 0; i < count; i++)
        to[i] = value;
}

/* A power of two that makes numbers of this size safe to square. */
INLINE real squaring_scale(real largest) {
    if (largest > BY_PRECISION(0x1p400, 0x1p50))
        return BY_PRECISION(0x1p-700, 0x1p-90);
    return largest < BY_PRECISION(0x1p-400, 0x1p-50) ? BY_PRECISION(0x1p700, 0x1p90) : 1;
}

/* The Euclidean length, without overflow or underflow on the way. */
INLINE real safe_length(int count, const real *values) {
    real largest = 0, sum = 0;
    UNROLL_IN_KERNEL
    for (int i = 0; i < count; i++)
        largest = real_max(largest, fabs(values[i]));
    const real scale = squaring_scale(largest);
    UNROLL_IN_KERNEL
    for (int i = 0; i < count; i++)
        sum += (values[i] * scale) * (values[i] * scale);
    return quick_sqrt(sum) * quick_reciprocal(scale);
}

/* A large factor must not disguise a column that underflowed. */
INLINE real unless_underflowed(real squares) { return squares < SMALLEST_SUM ? 0 : squares; }

/* Multiplies the Jacobian's columns in `sums` by their factors. */
INLINE void sums_apply_factors(int n, real *sums, const real *factors) {
    UNROLL
    for (int j = 0; j < n; j++) {
        sums[AT(j, j)] = unless_underflowed(sums[AT(j, j)]);
        UNROLL
        for (int i = 0; i <= j; i++)
            sums[AT(i, j)] = sums[AT(i, j)] * factors[i] * factors[j];
        sums[AT(j, n)] *= factors[j];
    }
}

/* Whether sums keep over half the digits of a column, given the squares of its length and of its pivot.
 * The margin covers the error that one nearly dependent column passes on to a later one. */
INLINE bool sums_suffice(real length_squared, real pivot_squared) {
    return (length_squared >= SMALLEST_SUM) & (pivot_squared > 12 * REAL_SQRT_EPSILON * length_squared);
}

/* Cholesky, in place; also gives the columns' lengths. If it returns false the factor is not to be used. */
INLINE bool sums_to_factor(int n, real *system, real *lengths) {
    bool sound = true;
    UNROLL
    for (int j = 0; j <= n; j++) {
        real pivot = system[AT(j, j)];
        UNROLL
        for (int i = 0; i < j; i++) {
            real entry = system[AT(i, j)];
            UNROLL
            for (int k = 0; k < i; k++)
                entry -= system[AT(k, i)] * system[AT(k, j)];
            entry *= system[AT(i, i)];
            system[AT(i, j)] = entry;
            pivot -= entry * entry;
        }
        if (j < n) {
            sound &= sums_suffice(system[AT(j, j)], pivot);
            lengths[j] = quick_sqrt(system[AT(j, j)]);
            system[AT(j, j)] = quick_rsqrt(pivot);
        }
    }
    return sound;
}

/* Adds a row of [J r] to R and z by Givens rotations. The row is destroyed; the cost is left alone. */
RARE void triangle_add_row(int n, real *triangle, real *row) {
    UNROLL_IN_KERNEL
    for (int i = 0; i < n; i++) {
        if (row[i] == 0)
            continue;
        const real scale = squaring_scale(real_max(fabs(triangle[AT(i, i)]), fabs(row[i])));
        const real a = triangle[AT(i, i)] * scale, b = row[i] * scale;
        const real inverse_length = quick_rsqrt(a * a + b * b);
        const real cosine = a * inverse_length, sine = b * inverse_length;
        UNROLL_IN_KERNEL
        for (int j = i; j <= n; j++) {
            const real upper = triangle[AT(i, j)];
            triangle[AT(i, j)] = cosine * upper + sine * row[j];
            row[j] = cosine * row[j] - sine * upper;
        }
    }
}

/* It visits every row, since a kernel keeps arrays in registers only while all indices are constants. */
RARE void triangle_get_row(int n, const real *triangle, int wanted, real *row) {
    fill_reals(n + 1, row, 0);
    UNROLL_IN_KERNEL
    for (int i = 0; i < n; i++) {
        if (i != wanted)
            continue;
        UNROLL_IN_KERNEL
        for (int j = i; j <= n; j++)
            row[j] = triangle[AT(i, j)];
    }
}

/* Turns a triangle into a factor, or a factor into a triangle. */
RARE void invert_diagonal(int n, real *system) {
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        system[AT(j, j)] = system[AT(j, j)] >= REAL_MIN ? quick_reciprocal(system[AT(j, j)]) : 0;
}

INLINE void factor_to_triangle(int n, const real *factor, real *triangle) {
    copy_reals(SYSTEM_SIZE(n), triangle, factor);
    invert_diagonal(n, triangle);
}

/* |z|^2: how much of the cost the undamped step would remove if the model were linear. */
INLINE real factor_gain(int n, const real *factor) {
    real gain = 0;
    UNROLL
    for (int i = 0; i < n; i++)
        gain += factor[AT(i, n)] * factor[AT(i, n)];
    return gain;
}

/* Entry i of R step. */
INLINE real factor_row_times(int n, const real *factor, int i, const real *step) {
    real sum = factor[AT(i, i)] >= REAL_MIN ? step[i] * quick_reciprocal(factor[AT(i, i)]) : 0;
    UNROLL_IN_KERNEL
    for (int j = i + 1; j < n; j++)
        sum += factor[AT(i, j)] * step[j];
    return sum;
}

/* Solves R step = z. */
INLINE void factor_solve(int n, const real *factor, real *step) {
    UNROLL
    for (int i = n - 1; i >= 0; i--) {
        real rest = factor[AT(i, n)];
        UNROLL
        for (int j = n - 1; j > i; j--)
            rest -= factor[AT(i, j)] * step[j];
        step[i] = rest * factor[AT(i, i)];
    }
}

/* Replaces v by the solution of R' x = v. */
RARE void factor_solve_transposed(int n, const real *factor, real *v) {
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        real rest = v[j];
        UNROLL_IN_KERNEL
        for (int i = 0; i < j; i++)
            rest -= factor[AT(i, j)] * v[i];
        v[j] = rest * factor[AT(j, j)];
    }
}

/* (J'r)_j / length, for a length that is at least column j's. */
INLINE real triangle_slope(int n, const real *triangle, int j, real length) {
    const real inverse = length >= REAL_MIN ? quick_reciprocal(length) : 0;
    real slope = 0;
    UNROLL_IN_KERNEL
    for (int i = 0; i <= j; i++)
        slope += triangle[AT(i, j)] * inverse * triangle[AT(i, n)];
    return slope;
}

#endif
