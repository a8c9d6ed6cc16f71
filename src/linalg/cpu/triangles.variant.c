/* `space` holds two (n + 1)-square matrices, then the two arrays that tpqrt needs. */
#include "linalg/cpu/triangles.h"

#include "linalg/kernel/packed.h"

#include <cblas.h>
#include <lapacke.h>
#include <omp.h>
#include <string.h>

#if REAL_BITS == 64
#define LAPACK(routine, ...) LAPACKE_d##routine##_work(LAPACK_COL_MAJOR, __VA_ARGS__)
#define BLAS(routine, ...) cblas_d##routine(CblasColMajor, __VA_ARGS__)
#else
#define LAPACK(routine, ...) LAPACKE_s##routine##_work(LAPACK_COL_MAJOR, __VA_ARGS__)
#define BLAS(routine, ...) cblas_s##routine(CblasColMajor, __VA_ARGS__)
#endif

/* The columns that tpqrt reflects at a time. */
enum { PANEL = 16 };

/* Below this, OpenBLAS's threads may lose more in waiting for a core beside OpenMP's than LAPACK gains. */
enum { LEAST_COLUMNS_FOR_THREADS = 512 };

/* Below the first, packing the columns costs syrk more than its kernel gains. Below the second, it ends before
 * the OpenMP threads that made the columns have stopped spinning. */
enum { LEAST_COLUMNS_FOR_SYRK = 768, LEAST_COLUMNS_FOR_THREADED_SYRK = 2048 };

bool wide_may_be_used(int n, int most_threads) {
    if (n < LEAST_WIDE_COLUMNS || omp_in_parallel())
        return false;
    const int threads = openblas_get_num_threads();
    return threads == 1 || (threads <= most_threads && n >= LEAST_COLUMNS_FOR_THREADS);
}

int64_t wide_space_size(int n) { return 2 * (int64_t)(n + 1) * (n + 1 + PANEL); }

/* Column n + 1 begins the second matrix. */
static real *column_of(int n, real *square, int j) { return square + (int64_t)j * (n + 1); }

/* LAPACK reads nothing below the diagonal. r'r is no part of the matrix. */
static void unpack(int n, const real *system, real *square) {
    for (int j = 0; j <= n; j++)
        memcpy(column_of(n, square, j), &system[AT(0, j)], (size_t)(j + 1) * sizeof(real));
    column_of(n, square, n)[n] = 0;
}

static void pack(int n, real *square, real *system) {
    for (int j = 0; j <= n; j++)
        memcpy(&system[AT(0, j)], column_of(n, square, j), (size_t)(j < n ? j + 1 : n) * sizeof(real));
}

bool wide_sums_to_factor(int n, real *system, real *lengths, pivot_test *suffices, real *space) {
    unpack(n, system, space);
    if (LAPACK(potrf, 'U', n, space, n + 1) != 0)
        return false;
    BLAS(trsv, CblasUpper, CblasTrans, CblasNonUnit, n, space, n + 1, column_of(n, space, n), 1);
    /* potrf lets NaN and infinity through, so the test must refuse them. */
    bool sound = true;
    for (int j = 0; j < n; j++) {
        real *pivot = &column_of(n, space, j)[j];
        sound &= suffices(system[AT(j, j)], *pivot * *pivot);
        lengths[j] = sqrt(system[AT(j, j)]);
        *pivot = 1 / *pivot;
    }
    pack(n, space, system);
    return sound;
}

/* Adds `count` rows, of which the last `tapering` form a triangle, to the first matrix, and packs that. */
static void reflect(int n, int count, int tapering, real *rows, int pitch, real *space, real *triangle) {
    real *reflectors = column_of(n, space, 2 * (n + 1)), *work = column_of(n, reflectors, PANEL);
    LAPACK(tpqrt, count, n + 1, tapering, PANEL, space, n + 1, rows, pitch, reflectors, PANEL, work);
    /* Reflections leave pivots of either sign. */
    real *signs = work;
    for (int j = 0; j <= n; j++) {
        real *column = column_of(n, space, j);
        signs[j] = column[j] < 0 ? -1 : 1;
#pragma omp simd
        for (int i = 0; i <= j; i++)
            column[i] *= signs[i];
    }
    pack(n, space, triangle);
}

void wide_add_block(int n, real *triangle, int count, real *columns, int pitch, real *space) {
    unpack(n, triangle, space);
    reflect(n, count, 0, columns, pitch, space, triangle);
}

void wide_add_triangle(int n, real *triangle, const real *added, real *space) {
    real *rows = column_of(n, space, n + 1);
    unpack(n, triangle, space);
    unpack(n, added, rows);
    reflect(n, n, n, rows, n + 1, space, triangle);
}

/* The triangle is added to the diagonal. The other way round, a large diagonal would leave each row as a
 * difference that cancels. */
void wide_add_diagonal(int n, real *triangle, real multiplier, const real *diagonal, real *space) {
    real *rows = column_of(n, space, n + 1);
    for (int j = 0; j <= n; j++) {
        memset(column_of(n, space, j), 0, (size_t)j * sizeof(real));
        column_of(n, space, j)[j] = j < n ? multiplier * diagonal[j] : 0;
    }
    unpack(n, triangle, rows);
    reflect(n, n, n, rows, n + 1, space, triangle);
}

bool wide_suits_products(int n, int threads) {
    return n >= (threads == 1 ? LEAST_COLUMNS_FOR_SYRK : LEAST_COLUMNS_FOR_THREADED_SYRK) &&
           openblas_get_num_threads() >= threads;
}

void wide_add_products(int n, int count, const real *columns, int pitch, bool is_first, real *space) {
    BLAS(syrk, CblasUpper, CblasTrans, n + 1, count, 1, columns, pitch, is_first ? 0 : 1, space, n + 1);
}

void wide_take_products(int n, double *sums, real *space) {
    for (int j = 0; j <= n; j++) {
        const real *column = column_of(n, space, j);
#pragma omp simd
        for (int i = 0; i <= j; i++)
            sums[AT(i, j)] += (double)column[i];
    }
}

/* Dividing each column by its pivot takes the scales out, and turns one that is left out into zeros. */
void wide_invert(int n, const real *factor, real *inverse, real *row_lengths, real *space) {
    for (int j = 0; j < n; j++)
        for (int i = 0; i <= j; i++)
            column_of(n, space, j)[i] = i < j ? factor[AT(i, j)] * factor[AT(j, j)] : 1;
    LAPACK(trtri, 'U', 'U', n, space, n + 1);
    real *row = column_of(n, space, n);
    for (int i = 0; i < n; i++) {
        for (int j = i; j < n; j++)
            inverse[AT(i, j)] = row[j] = factor[AT(i, i)] * column_of(n, space, j)[i];
        row_lengths[i] = safe_length(n - i, &row[i]);
    }
}

void wide_times_transpose(int n, real *triangle, real *space) {
    unpack(n, triangle, space);
    LAPACK(lauum, 'U', n, space, n + 1);
    /* OpenBLAS may clear a NaN that it multiplies by zero. */
    for (int j = 0; j < n; j++) {
        for (int i = 0; i <= j; i++) {
            const bool is_undefined = isnan(triangle[AT(i, i)]) || isnan(triangle[AT(j, j)]);
            triangle[AT(i, j)] = is_undefined ? (real)NAN : column_of(n, space, j)[i];
        }
    }
}
