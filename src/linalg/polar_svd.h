/* The SVD from a polar decomposition A = P H and the eigenvectors of H. It takes more arithmetic than
 * bidiagonalising, but nearly all in large products, so on a GPU it is several times faster. */
#ifndef OPTGPU_LINALG_POLAR_SVD_H
#define OPTGPU_LINALG_POLAR_SVD_H

#include "linalg/work.h"

/* The arguments are those of a factorizer's svd, but `a`, whose largest element is moderate, is unchanged.
 * Returns whether the factors proved to be orthonormal and to give A, both within rounding. */
bool optgpu_polar_svd(linalg_work *work, dense a, dense s, dense u, dense vt);

#endif
