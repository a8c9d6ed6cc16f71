/* LAPACKE and OpenBLAS, on matrices in host memory. */
#ifndef OPTGPU_LINALG_CPU_LAPACK_H
#define OPTGPU_LINALG_CPU_LAPACK_H

#include "linalg/factorizer.h"

extern const factorizer optgpu_lapack;

/* Its general_eigen, but without scaling rows and columns first. */
void optgpu_eigen_without_balancing(linalg_work *work, dense a, dense w, dense left, dense right);

/* Replaces B by the solution of T X = B. */
void optgpu_solve_on_cpu(dense t, dense b);

/* Least squares of full rank in fp64, by QR with column pivoting. X replaces the first rows of B. */
void optgpu_solve_with_pivoted_qr(linalg_work *work, dense a, dense b);

/* Estimates the 1-norm of a matrix from a few products with it. */
typedef struct {
    double estimate, *x, *spare;
    int n, *signs, request, state[3];
    bool wants_transpose;
} norm_estimator;

norm_estimator optgpu_start_estimator(linalg_work *work, int64_t n);

/* Whether it needs x replaced by the matrix, or its transpose, times x. */
bool optgpu_estimator_asks(norm_estimator *estimator);

#endif
