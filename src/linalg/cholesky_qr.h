/* The QR of a tall matrix, from the Cholesky factors of A'A. Each pass reads and writes A once more.
 */
#ifndef OPTGPU_LINALG_CHOLESKY_QR_H
#define OPTGPU_LINALG_CHOLESKY_QR_H

#include "linalg/survey.h"

typedef struct {
    dense basis;
    bool is_borrowed; /* If so, it is copied before it changes. */

    /* The matrix, with its columns multiplied by any `scales`, is basis r. Both triangles are on the host. */
    dense r, last;
    const double *scales;
} tall_factors;

/* Start with the matrix as `basis`; NaN or infinity in it is refused before it changes. Returns whether basis
 * has become Q `last`, where Q is orthonormal and `last` is well-conditioned. */
bool optgpu_cholesky_qr(linalg_work *work, array_label label, tall_factors *f);

#endif
