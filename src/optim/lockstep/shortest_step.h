/* OPTGPU_SOLVER_SVD's step, by LAPACK. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_SHORTEST_STEP_H
#define OPTGPU_OPTIM_LOCKSTEP_SHORTEST_STEP_H

#include "core/host_prelude.h"

#define shortest_step_space VARIANT(optgpu_shortest_step_space)
#define solve_for_shortest_step VARIANT(optgpu_solve_for_shortest_step)

/* In reals. */
int64_t shortest_step_space(int n);

/* Of the steps that solve a factor, finds the shortest, with each parameter scaled by its column's length.
 * Returns false, and sets no step, if the SVD fails or finds a lower rank than the factor has. */
bool solve_for_shortest_step(int n, const real *factor, real *step, real *space);

#endif
