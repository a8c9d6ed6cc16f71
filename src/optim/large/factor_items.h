/* Factors the matrices of a group of requests: all at once if they are small or many, else one by one. Each
 * leaves an int in `info` on the device, which is 0 for an item that succeeded. */
#ifndef OPTGPU_OPTIM_LARGE_FACTOR_ITEMS_H
#define OPTGPU_OPTIM_LARGE_FACTOR_ITEMS_H

#include "optim/large/blocks.h"

/* The Cholesky factor of the sums, and from it the step, which replaces the gradient in `vectors`. */
optgpu_status optgpu_factor_sums(block_evaluator *blocks, int64_t items);

/* R, in the top of matrices of n + 1 columns. */
optgpu_status optgpu_factor_stacks(block_evaluator *blocks, matrix_batch stacks, int64_t rows, int64_t items);

#endif
