/* The shortest solution of a problem whose rank was found with its columns scaled. */
#ifndef OPTGPU_LINALG_SHORTEST_H
#define OPTGPU_LINALG_SHORTEST_H

#include "linalg/work.h"

/* Each column of x solves V'x = c, where V has fewer columns than rows, and they are orthonormal. This replaces
 * it by the solution for which the elements times `weights`, which are at most 1, are shortest. Couplings below
 * `noise` count as none. All is in fp64 on the host. */
void optgpu_shorten_solutions(linalg_work *work, dense v, const double *weights, double noise, dense x);

#endif
