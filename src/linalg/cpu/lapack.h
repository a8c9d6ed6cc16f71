/* LAPACKE and OpenBLAS, on matrices in host memory. */
#ifndef OPTGPU_LINALG_CPU_LAPACK_H
#define OPTGPU_LINALG_CPU_LAPACK_H

#include "linalg/factorizer.h"

extern const factorizer optgpu_lapack;

/* Its general_eigen, but without scaling rows and columns first. */
void optgpu_eigen_without_balancing(linalg_work *work, dense a, dense w, dense left, dense right);

/* Replaces B by the solution of T X = B. */
void optgpu_solve_on_cpu(dense t, dense b);

/* QR with column pivoting. Returns the order of the columns, in scratch. */
int64_t *optgpu_pivoted_qr(linalg_work *work, dense a, dense tau);

/* The right eigenvectors for the wanted ones among general_eigen's values, side by side, in any length and
 * unchecked. `a` is destroyed. */
dense optgpu_inverse_iteration(linalg_work *work, dense a, dense w, const bool *is_wanted);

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
