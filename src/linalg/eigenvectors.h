#ifndef OPTGPU_LINALG_EIGENVECTORS_H
#define OPTGPU_LINALG_EIGENVECTORS_H

#include "linalg/work.h"

/* A factorizer's general_eigen, but `a` is unchanged and the vectors, which may be anywhere, have a small
 * residual even if the matrix is graded. */
void optgpu_find_eigenvectors(linalg_work *work, dense a, dense values, dense vl, dense vr);

#endif
