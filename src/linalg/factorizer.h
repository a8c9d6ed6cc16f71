/* The factorizations that each back end provides, of finite, column-major matrices that are not empty. */
#ifndef OPTGPU_LINALG_FACTORIZER_H
#define OPTGPU_LINALG_FACTORIZER_H

#include "linalg/work.h"

typedef enum { SINGULAR_VALUES, SYMMETRIC_EIGEN, GENERAL_EIGEN, LEFT_EIGEN } iterative_problem;

/* Pivots, tau and the values s and w are packed on the host. The other matrices lie where `a` does. Formats are
 * LAPACK's. */
typedef struct {
    void (*lu)(linalg_work *work, dense a, int64_t *pivots);

    /* Of the lower triangle. Returns the number of pivots that it took for positive. */
    int64_t (*cholesky)(linalg_work *work, dense a);

    void (*qr)(linalg_work *work, dense a, dense tau);
    void (*form_q)(linalg_work *work, dense a, dense tau);

    /* C = Q C or Q'C. The reflectors may be written to, but end up unchanged. */
    void (*apply_q)(linalg_work *work, dense reflectors, dense tau, bool transposes, dense c);

    /* Whether a GPU should be given this problem. If this is NULL it has none of the routines below. */
    bool (*takes)(iterative_problem problem, int64_t side);

    /* `a` is not wide, and is destroyed. u is thin or square; it and vt are both empty, or neither. */
    void (*svd)(linalg_work *work, dense a, dense s, dense u, dense vt);

    /* Of the lower triangle, which is destroyed. */
    void (*symmetric_eigen)(linalg_work *work, dense a, dense w, bool with_vectors);

    /* `a` is destroyed. w has a column of real parts and one of imaginary parts. Vectors may be empty. */
    void (*general_eigen)(linalg_work *work, dense a, dense w, dense left, dense right);
} factorizer;

const factorizer *optgpu_factorizer_for(linalg_work *work, dense a);

/* A whole column-major copy, on the GPU if that takes the problem and else on the host. */
dense optgpu_copy_for_iteration(linalg_work *work, iterative_problem problem, dense a);

#define FAIL_TO_CONVERGE(what) FAIL(OPTGPU_NOT_CONVERGED, "the iteration for %s did not converge", what)

#endif
