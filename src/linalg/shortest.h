/* The shortest solution of a problem whose rank was found with its columns scaled. */
#ifndef OPTGPU_LINALG_SHORTEST_H
#define OPTGPU_LINALG_SHORTEST_H

#include "linalg/work.h"

/* All is in fp64 on the host. */
typedef struct {
    dense v;               /* the right singular vectors that count, fewer than their length */
    const double *s;       /* their singular values */
    const double *lengths; /* of the columns before they were scaled, in any common unit */
    double noise;          /* the scaled matrix's relative error */
} deficient_problem;

/* Each column of x is the shortest solution of the scaled problem. This replaces it by the solution that is
 * shortest after division by the lengths, unless that would spoil the residual. */
void optgpu_shorten_solutions(linalg_work *work, deficient_problem problem, dense x);

#endif
