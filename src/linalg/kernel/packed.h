/* Factors and solves the least-squares problem |J p - r| in one thread, on the host or in a kernel.
 *
 * A system is the upper triangle of an (n + 1)-square matrix, packed by columns, in one of three forms:
 *
 *   sums   [ J'J  J'r ]     triangle  [ R  z   ]     factor: the triangle with 1 / R_jj on its diagonal,
 *          [      r'r ]               [    r'r ]     and a row of zeros for each column that is left out
 *
 * where J = Q R and z = Q'r. Sums are cheap but square the condition number; rotations do not.
 * A kernel defines RARE and the macros for loops first, as core/host_prelude.h does for the host. */
#ifndef OPTGPU_LINALG_KERNEL_PACKED_H
#define OPTGPU_LINALG_KERNEL_PACKED_H

#include "linalg/kernel/packed_layout.h"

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

INLINE real inverse_of_scale(real scale) {
    return scale < 1 ? BY_PRECISION(0x1p700, 0x1p90) : scale > 1 ? BY_PRECISION(0x1p-700, 0x1p-90) : 1;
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
    return quick_sqrt(sum) * inverse_of_scale(scale);
}

/* Rotates entry i of a row into the pivot. An entry of zero changes nothing. */
INLINE void triangle_rotate_in(int n, real *triangle, real *row, int i) {
    const real scale = squaring_scale(real_max(fabs(triangle[AT(i, i)]), fabs(row[i])));
    const real a = triangle[AT(i, i)] * scale, b = row[i] * scale;
    const real inverse_length = quick_rsqrt(a * a + b * b);
    const real cosine = row[i] == 0 ? 1 : a * inverse_length, sine = row[i] == 0 ? 0 : b * inverse_length;
    UNROLL_IN_KERNEL
    for (int j = i; j <= n; j++) {
        const real upper = triangle[AT(i, j)];
        triangle[AT(i, j)] = cosine * upper + sine * row[j];
        row[j] = cosine * row[j] - sine * upper;
    }
}

/* Adds a row of [J r] to R and z by Givens rotations. The row is destroyed; the cost is left alone. */
RARE void triangle_add_row(int n, real *triangle, real *row) {
    UNROLL_IN_KERNEL
    for (int i = 0; i < n; i++)
        if (row[i] != 0)
            triangle_rotate_in(n, triangle, row, i);
}

/* The same for a row with few zeros. Without branches its rotations overlap. */
RARE void triangle_add_dense_row(int n, real *triangle, real *row) {
    UNROLL_IN_KERNEL
    for (int i = 0; i < n; i++)
        triangle_rotate_in(n, triangle, row, i);
}

/* Moves the length of a column of added rows into its pivot, and leaves the column's direction, with the
 * pivot's part of that as the result. */
INLINE real absorb_into_pivot(int count, real *column, real *pivot) {
    real largest = *pivot;
    UNROLL_IN_KERNEL
    for (int i = 0; i < count; i++)
        largest = real_max(largest, fabs(column[i]));
    const real scale = squaring_scale(largest), top = largest == 0 ? 1 : *pivot * scale;
    real squares = top * top;
    UNROLL_IN_KERNEL
    for (int i = 0; i < count; i++) {
        column[i] *= scale;
        squares += column[i] * column[i];
    }
    const real inverse_length = quick_rsqrt(squares);
    UNROLL_IN_KERNEL
    for (int i = 0; i < count; i++)
        column[i] *= inverse_length;
    *pivot = largest == 0 ? 0 : squares * inverse_length * inverse_of_scale(scale);
    return top * inverse_length;
}

/* Adds the n rows of a diagonal matrix, whose part of r is zero. They fill in to a triangle in `spare`. Each
 * column takes one reflection, in a form that has no cancellation however large the diagonal is. No pivot may
 * be negative. */
INLINE void triangle_add_diagonal(int n, real *triangle, real multiplier, const real *diagonal, real *spare) {
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        real *direction = &spare[AT(0, j)];
        direction[j] = multiplier * diagonal[j];
        const real cosine = absorb_into_pivot(j + 1, direction, &triangle[AT(j, j)]);
        const real reach = quick_reciprocal(1 + cosine);
        UNROLL_IN_KERNEL
        for (int k = j + 1; k <= n; k++) {
            real along = cosine * triangle[AT(j, k)];
            UNROLL_IN_KERNEL
            for (int i = 0; i < j; i++)
                along += direction[i] * spare[AT(i, k)];
            const real shift = (triangle[AT(j, k)] + along) * reach;
            triangle[AT(j, k)] = along;
            UNROLL_IN_KERNEL
            for (int i = 0; i <= j; i++)
                spare[AT(i, k)] = (i < j ? spare[AT(i, k)] : 0) - shift * direction[i];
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

/* Drops a row's pivot. What else the row held belongs to the later columns. `row` is scratch. */
INLINE void triangle_empty_row(int n, real *triangle, int emptied, real *row) {
    triangle_get_row(n, triangle, emptied, row);
    UNROLL_IN_KERNEL
    for (int i = 0; i < n; i++) {
        if (i != emptied)
            continue;
        row[i] = 0;
        UNROLL_IN_KERNEL
        for (int j = i; j <= n; j++)
            triangle[AT(i, j)] = 0;
    }
    triangle_add_row(n, triangle, row);
}

/* Finds the combination of earlier columns that is nearest to column j. Each coefficient is kept times its
 * column's length, so that it cannot overflow. Returns the sum of their sizes and column j's length. */
INLINE real triangle_express_column(const real *triangle, const real *lengths, int j, real *coefficients) {
    real total = lengths[j];
    UNROLL_IN_KERNEL
    for (int i = j - 1; i >= 0; i--) {
        real rest = triangle[AT(i, j)];
        UNROLL_IN_KERNEL
        for (int k = i + 1; k < j; k++)
            rest -= triangle[AT(i, k)] * (coefficients[k] * quick_reciprocal(real_max(lengths[k], REAL_MIN)));
        const real pivot = triangle[AT(i, i)];
        coefficients[i] = pivot >= REAL_MIN ? rest * (lengths[i] * quick_reciprocal(pivot)) : 0;
        total += fabs(coefficients[i]);
    }
    return total;
}

/* Entry (i, j) of R R', for i <= j. */
INLINE real triangle_rows_product(int n, const real *triangle, int i, int j) {
    real sum = 0;
    UNROLL_IN_KERNEL
    for (int k = j; k < n; k++)
        sum += triangle[AT(i, k)] * triangle[AT(j, k)];
    return sum;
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

/* Gives R^-1, with zeros for what is left out, and the lengths of its rows. `row` is scratch. */
INLINE void factor_invert(int n, const real *factor, real *inverse, real *row_lengths, real *row) {
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++) {
        fill_reals(n, row, 0);
        row[j] = 1;
        factor_solve_transposed(n, factor, row);
        row_lengths[j] = safe_length(n - j, &row[j]);
        UNROLL_IN_KERNEL
        for (int k = j; k < n; k++)
            inverse[AT(j, k)] = row[k];
    }
}

#endif
