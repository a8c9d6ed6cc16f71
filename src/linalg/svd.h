#ifndef OPTGPU_LINALG_SVD_H
#define OPTGPU_LINALG_SVD_H

#include "linalg/survey.h"

/* The SVD of a matrix that is neither wide nor empty, computed on a copy. s is on the host, in the work's type.
 * u is thin, square or empty, and vt square or empty; they and `a` may be anywhere. */
void optgpu_direct_svd(linalg_work *work, array_label label, dense a, dense s, dense u, dense vt);

#endif
