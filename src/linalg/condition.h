#ifndef OPTGPU_LINALG_CONDITION_H
#define OPTGPU_LINALG_CONDITION_H

#include "linalg/work.h"

/* The 1-norm of the inverse of a product of triangles, the second of which may be empty. For
 * large ones it is an estimate from below. It is infinite if it overflows. */
double optgpu_inverse_norm(linalg_work *work, dense first, dense second);

#endif
