/* Where the entries of an evaluation lie. */
#ifndef OPTGPU_OPTIM_ITERATION_PACKING_H
#define OPTGPU_OPTIM_ITERATION_PACKING_H

#include "linalg/kernel/packed_layout.h"

/* After its system, an evaluation under a robust loss holds the sum of the squares of the points' pulls. */
#define PULL(n) SYSTEM_SIZE(n)
#define EVALUATION_SIZE(n) (PULL(n) + 1)

#endif
