/* Matrices of a known condition, cuSOLVER's routines and LAPACK's error ratios, for the factorization
 * benchmark. */
#ifndef BENCH_SOLVER_WORK_H
#define BENCH_SOLVER_WORK_H

#include "cusolver_handle.h"

/* All arrays are packed, column-major fp64 on the device. A routine works on `a`, which is restored before it.
 */
typedef struct {
    matrix_work base;
    cusolverDnHandle_t solver;
    int64_t m, n;
    double *original, *a, *u, *square, *values;
    int64_t *pivots;
    int *info;
} solver_work;

solver_work open_solver_work(void);

/* Makes `original`. A condition of 1 means uniform random elements. Otherwise the singular values fall evenly
 * on a logarithmic scale, and all columns are of like length. */
void make_matrix(solver_work *work, int64_t m, int64_t n, double condition);
void restore_matrix(void *user);

/* A QR leaves Q in a and R in square. An SVD leaves U in u and V' in square, or V if it is the polar one. */
void their_getrf(void *user);
void their_qr(void *user);
void their_gesvd(void *user);
void their_gesvdp(void *user);

/* |original - left right| / (|original| eps) and |I - Q'Q| / (sqrt(n) eps), in the Frobenius norm. LAPACK's
 * ratios are smaller by a factor of about m. `right` is n x n. */
double residual_roundings(solver_work *work, const double *left, optgpu_transpose transposes,
                          const double *right);
double orthogonality_roundings(solver_work *work, const double *q, int64_t rows);

#endif
