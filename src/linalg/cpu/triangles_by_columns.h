/* What triangles.h does, for threads that must not call LAPACK. Each gives what its namesake in
 * linalg/kernel/packed.h does, up to rounding, with inner loops that run down columns. */
#ifndef OPTGPU_LINALG_CPU_TRIANGLES_BY_COLUMNS_H
#define OPTGPU_LINALG_CPU_TRIANGLES_BY_COLUMNS_H

#include "linalg/cpu/packed_vectors.h"

/* The rows of a factor that are taken out of the rest in one pass over it. */
enum { CHOLESKY_BAND = 4 };

/* Finishes rows `first` up to `end`, and leaves a copy of each in `band`, n + 1 reals apart. */
INLINE bool factor_band(int n, real *system, int first, int end, const real *squares, pivot_test *suffices,
                        real *band) {
    bool sound = true;
    for (int i = first; i < end; i++) {
        real *row = band + (i - first) * (n + 1);
        for (int j = i; j <= n; j++)
            row[j] = system[AT(i, j)];
        for (const real *earlier = band; earlier < row; earlier += n + 1)
            subtract_multiple(n + 1 - i, row + i, earlier[i], earlier + i);
        sound &= suffices(squares[i], row[i]);
        row[i] = quick_rsqrt(row[i]);
        multiply_reals(n - i, row + i + 1, row[i]);
        for (int j = i; j <= n; j++)
            system[AT(i, j)] = row[j];
    }
    return sound;
}

RARE bool factor_by_columns(int n, real *system, real *lengths, pivot_test *suffices, real *spare) {
    const real *a = spare, *b = a + n + 1, *c = b + n + 1, *d = c + n + 1;
    bool sound = true;
    for (int j = 0; j < n; j++)
        lengths[j] = system[AT(j, j)];
    for (int first = 0; first < n; first += CHOLESKY_BAND) {
        const int end = first + CHOLESKY_BAND < n ? first + CHOLESKY_BAND : n;
        sound &= factor_band(n, system, first, end, lengths, suffices, spare);
        for (int j = end; j <= n && end < n; j++) {
            real *column = &system[AT(0, j)];
            const real a_j = a[j], b_j = b[j], c_j = c[j], d_j = d[j];
            const int rows = j < n ? j + 1 : n;
#pragma omp simd
            for (int i = end; i < rows; i++)
                column[i] = column[i] - a[i] * a_j - b[i] * b_j - c[i] * c_j - d[i] * d_j;
        }
    }
    for (int j = 0; j < n; j++)
        lengths[j] = quick_sqrt(lengths[j]);
    return sound;
}

/* The triangle is added to the diagonal, for wide_add_diagonal's reason. */
RARE void add_diagonal_by_columns(int n, real *triangle, real multiplier, const real *diagonal, real *spare) {
    copy_reals(AT(n, n), spare, triangle);
    fill_reals(AT(n, n), triangle, 0);
    for (int j = 0; j < n; j++)
        triangle[AT(j, j)] = multiplier * diagonal[j];
    triangle_add_triangle(n, triangle, spare);
}

RARE void invert_by_columns(int n, const real *factor, real *inverse, real *row_lengths, real *row) {
    for (int j = 0; j < n; j++) {
        real *column = &inverse[AT(0, j)];
        fill_reals(j, column, 0);
        column[j] = 1;
        for (int i = j; i >= 0; i--) {
            column[i] *= factor[AT(i, i)];
            subtract_multiple(i, column, column[i], &factor[AT(0, i)]);
        }
    }
    for (int i = 0; i < n; i++) {
        for (int j = i; j < n; j++)
            row[j] = inverse[AT(i, j)];
        row_lengths[i] = safe_length(n - i, &row[i]);
    }
}

/* Replaces R by the upper half of R R'. */
RARE void times_transpose_by_columns(int n, real *triangle) {
    for (int j = 0; j < n; j++) {
        real *column = &triangle[AT(0, j)];
        multiply_reals(j + 1, column, column[j]);
        for (int k = j + 1; k < n; k++)
            subtract_multiple(j + 1, column, -triangle[AT(j, k)], &triangle[AT(0, k)]);
    }
}

#endif
