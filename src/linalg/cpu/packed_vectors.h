/* Work on the systems of linalg/kernel/packed.h that runs down whole columns, as a CPU's vectors need. */
#ifndef OPTGPU_LINALG_CPU_PACKED_VECTORS_H
#define OPTGPU_LINALG_CPU_PACKED_VECTORS_H

#include "linalg/cpu/triangles.h"
#include "linalg/kernel/packed.h"

#include <stddef.h>

INLINE real dot_product(int count, const real *a, const real *b) {
    real sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

INLINE void multiply_reals(int count, real *values, real multiplier) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        values[i] *= multiplier;
}

INLINE void subtract_multiple(int count, real *values, real multiplier, const real *others) {
#pragma omp simd
    for (int i = 0; i < count; i++)
        values[i] -= multiplier * others[i];
}

/* Scales a column to length 1, unless it is zero, and returns the length that it had. */
INLINE real normalise(int count, real *column) {
    real largest = 0;
#pragma omp simd reduction(max : largest)
    for (int i = 0; i < count; i++)
        largest = real_max(largest, fabs(column[i]));
    const real scale = squaring_scale(largest);
    if (scale != 1)
        multiply_reals(count, column, scale);
    const real length = sqrt(dot_product(count, column, column));
    if (length != 0)
        multiply_reals(count, column, 1 / length);
    return length / scale;
}

/* A rotation in the plane of a triangle's row and one direction among the rows that are being added. */
typedef struct {
    const real *direction;
    int count;
    real cosine, sine, one_minus_cosine;
} plane_rotation;

/* Moves a column's length into the pivot, and leaves its direction. */
INLINE plane_rotation absorb_column(int count, real *column, real *pivot) {
    const real length = normalise(count, column), scale = squaring_scale(real_max(*pivot, length));
    const real a = *pivot * scale, b = length * scale, both = sqrt(a * a + b * b);
    const real cosine = both == 0 ? 1 : a / both, sine = both == 0 ? 0 : b / both;
    *pivot = both / scale;
    return (plane_rotation){column, count, cosine, sine, sine * sine / (1 + cosine)};
}

/* For a later column, and its entry in the pivot's row. */
INLINE void rotate_column(const plane_rotation *by, real *column, real *entry) {
    const real along = dot_product(by->count, by->direction, column), earlier = *entry;
    *entry = by->cosine * earlier + by->sine * along;
    subtract_multiple(by->count, column, by->one_minus_cosine * along + by->sine * earlier, by->direction);
}

/* `added` is destroyed. Givens rotations round less, but are slow on a wide triangle. */
RARE void triangle_add_triangle(int n, real *triangle, real *added) {
    for (int i = 0; n < LEAST_WIDE_COLUMNS && i < n; i++) {
        real row[LEAST_WIDE_COLUMNS];
        triangle_get_row(n, added, i, row);
        triangle_add_row(n, triangle, row);
    }
    for (int i = 0; n >= LEAST_WIDE_COLUMNS && i < n; i++) {
        const plane_rotation rotation = absorb_column(i + 1, &added[AT(0, i)], &triangle[AT(i, i)]);
        for (int j = i + 1; j <= n; j++)
            rotate_column(&rotation, &added[AT(0, j)], &triangle[AT(i, j)]);
    }
}

/* Adds `count` rows of [J r], whose columns lie `pitch` apart and are destroyed. Modified Gram-Schmidt first
 * makes them a triangle of their own in `spare`. Rotating them in directly would leave rounding errors that are
 * smooth over the points, and so seem to explain a misfit. */
INLINE void triangle_add_block(int n, real *triangle, int count, real *columns, ptrdiff_t pitch, real *spare) {
    for (int i = 0; i < n; i++) {
        real *direction = columns + i * pitch;
        spare[AT(i, i)] = normalise(count, direction);
        for (int j = i + 1; j <= n; j++) {
            spare[AT(i, j)] = dot_product(count, direction, columns + j * pitch);
            subtract_multiple(count, columns + j * pitch, spare[AT(i, j)], direction);
        }
    }
    triangle_add_triangle(n, triangle, spare);
}

/* What factor_solve does. */
RARE void solve_by_columns(int n, const real *factor, real *step) {
    copy_reals(n, step, &factor[AT(0, n)]);
    for (int j = n - 1; j >= 0; j--) {
        step[j] *= factor[AT(j, j)];
        subtract_multiple(j, step, step[j], &factor[AT(0, j)]);
    }
}

/* What triangle_express_column does. */
RARE real express_by_columns(const real *triangle, const real *lengths, int j, real *coefficients) {
    real total = lengths[j];
    copy_reals(j, coefficients, &triangle[AT(0, j)]);
    for (int i = j - 1; i >= 0; i--) {
        const real pivot = triangle[AT(i, i)];
        coefficients[i] = pivot >= REAL_MIN ? coefficients[i] * (lengths[i] * (1 / pivot)) : 0;
        total += fabs(coefficients[i]);
        subtract_multiple(i, coefficients, coefficients[i] * (1 / real_max(lengths[i], REAL_MIN)),
                          &triangle[AT(0, i)]);
    }
    return total;
}

#endif
