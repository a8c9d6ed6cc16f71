/* The evaluator that stores the Jacobian a block of rows at a time, and its parts. */
#ifndef OPTGPU_OPTIM_LARGE_BLOCKS_H
#define OPTGPU_OPTIM_LARGE_BLOCKS_H

#include "optim/large/data.h"
#include "optim/large/delivery.h"
#include "optim/large/requests.h"
#include "optim/lockstep/rows.h"

/* A column-major matrix for each item, in device memory. Sizes are in elements. */
typedef struct {
    char *base;
    int64_t ld, stride;
} matrix_batch;

typedef struct {
    evaluator base;
    optgpu_context *ctx;
    large_work work;
    device_data data;
    request_sender sender;
    delivery post;        /* open if the batch is large */
    row_source *callback; /* NULL for a formula */
    int64_t room;         /* the rows of all items in a block */

    /* Each has room for a block or for base.most_at_once items, and host_vectors has that for each list in
     * flight. */
    char *hoisted, *values, *multipliers, *jacobian, *totals, *vectors, *info, *solve_info;
    matrix_batch sums; /* of [J r] */
    char *host_values, *host_jacobian, *host_vectors,
        *undefined; /* pinned, and only the last two always exist */

    /* These are made when they are first needed. */
    char *stacks, *damped, *tau;
    char *narrow, *narrow_product;
    optgpu_amp_scaler *own_scaler;

    optgpu_status unreported; /* a driver's failure in add_diagonal, which the next evaluation returns */
} block_evaluator;

/* Rows of a group of requests, whose residuals, weights and Jacobian are in the evaluator. */
typedef struct {
    const request_group *group;
    int64_t rows;
    bool adds; /* to earlier blocks */
} filled_block;

static inline int64_t block_rows_of(const block_evaluator *blocks, const request_group *group) {
    return smaller(group->rows, blocks->room);
}

static inline item_matrices for_kernel(matrix_batch matrices) {
    return (item_matrices){integer_address(matrices.base), matrices.ld, matrices.stride};
}

static inline matrix_batch jacobian_of(const block_evaluator *blocks, const filled_block *block) {
    return (matrix_batch){blocks->jacobian, block->rows, block->rows * blocks->work.n};
}

/* The arguments that name the evaluator's own arrays. */
static inline system_arguments arguments_for(const block_evaluator *blocks, const filled_block *block) {
    return (system_arguments){.rows = block->rows,
                              .from = for_kernel(jacobian_of(blocks, block)),
                              .to = for_kernel(blocks->sums),
                              .requests = block->group->on_device,
                              .residuals = integer_address(blocks->values),
                              .multipliers = integer_address(blocks->multipliers),
                              .totals = integer_address(blocks->totals),
                              .vectors = integer_address(blocks->vectors),
                              .info = integer_address(blocks->info),
                              .solve_info = integer_address(blocks->solve_info),
                              .adds = block->adds};
}

/* Sizes the blocks and takes their memory. */
optgpu_status optgpu_allocate_blocks(block_evaluator *blocks);

/* Adds a block to the sums or the triangles of its group. */
optgpu_status optgpu_reduce_block(block_evaluator *blocks, const filled_block *block);

/* Adds a weighted block to the sums by way of the narrow type, unless that lacks memory or keeps overflowing.
 */
optgpu_status optgpu_add_narrow_sums(block_evaluator *blocks, const filled_block *block, bool *done);

/* Queues the answers, after the last block. Each item has this many stretches of totals. */
optgpu_status optgpu_finish_group(block_evaluator *blocks, const filled_block *last, int64_t stretches);

/* An evaluator's `add_diagonal`. */
bool optgpu_add_diagonal_on_gpu(evaluator *self, void *triangle, double multiplier, const void *diagonal);

#endif
