/* Products and triangular solves, computed where their result lies. The inputs are copied there if need be. */
#ifndef OPTGPU_LINALG_PRODUCTS_H
#define OPTGPU_LINALG_PRODUCTS_H

#include "linalg/work.h"

/* C = alpha A B + beta C, where C is whole. */
void optgpu_multiply(linalg_work *work, double alpha, dense a, dense b, double beta, dense c);

/* C = alpha A'A + beta C, where C is a column-major triangle. */
void optgpu_multiply_gram(linalg_work *work, double alpha, dense a, double beta, dense c);

/* Replaces B by the solution of T X = B, for a triangle T. */
void optgpu_solve_left(linalg_work *work, dense t, dense b);

/* The same for X T = B. */
static inline void solve_right(linalg_work *work, dense b, dense t) {
    optgpu_solve_left(work, transposed(t), transposed(b));
}

/* Fails with OPTGPU_SINGULAR at the first 0 on the diagonal. */
void optgpu_require_pivots(linalg_work *work, dense factors);

#endif
