/* Turns blocks of the Jacobian into the systems that the iteration asked for. */
#include "core/error.h"
#include "optgpu/jacobian.h"
#include "optim/large/factor_items.h"

enum { PACKED_PER_THREAD = 16 };

static bool has_row_weights(const fit_job *job) {
    return job->weighted || job->loss != LOSS_SQUARES || job->skips_missing || job->offsets;
}

static optgpu_status weigh_columns(block_evaluator *blocks, const filled_block *block, matrix_batch to,
                                   int64_t top) {
    large_work *work = &blocks->work;
    system_arguments arguments = arguments_for(blocks, block);
    arguments.to = for_kernel(to);
    arguments.top = top;
    arguments.groups_per_item =
        divide_up(top + block->rows, work->threads) * divide_up(work->n + (top > 0), COLUMNS_IN_FLIGHT);
    return optgpu_launch_on_items(work, ROLE_WEIGH_COLUMNS, block->group->count, &arguments);
}

/* For this many rows of n + 1 columns in all. */
static optgpu_status reserve_stacks(block_evaluator *blocks, int64_t rows, char **memory) {
    large_work *work = &blocks->work;
    return *memory ? OPTGPU_OK
                   : optgpu_large_take(work, MEMORY_DEVICE, rows * (work->n + 1) * work->real_bytes, memory);
}

static matrix_batch stacks_of(const block_evaluator *blocks, const request_group *group) {
    const int64_t side = blocks->work.n + 1, rows = side + block_rows_of(blocks, group);
    return (matrix_batch){blocks->stacks, rows, rows * side};
}

static optgpu_status add_to_triangles(block_evaluator *blocks, const filled_block *block) {
    const int64_t top = blocks->work.n + 1;
    TRY(reserve_stacks(blocks, blocks->base.most_at_once * top + blocks->room, &blocks->stacks));
    TRY(weigh_columns(blocks, block, stacks_of(blocks, block->group), top));
    return optgpu_factor_stacks(blocks, stacks_of(blocks, block->group), top + block->rows,
                                block->group->count);
}

optgpu_status optgpu_reduce_block(block_evaluator *blocks, const filled_block *block) {
    const large_work *work = &blocks->work;
    if (block->group->kind == WANTS_TRIANGLE)
        return add_to_triangles(blocks, block);
    const matrix_batch jacobian = jacobian_of(blocks, block), sums = blocks->sums;
    if (has_row_weights(work->job))
        TRY(weigh_columns(blocks, block, jacobian, 0));
    bool done = false;
    if (block->group->kind == WANTS_APPROXIMATE_SUMS)
        TRY(optgpu_add_narrow_sums(blocks, block, &done));
    return done ? OPTGPU_OK
                : optgpu_normal_equations_strided_batched(
                      blocks->ctx, work->job->type, OPTGPU_COL_MAJOR, block->rows, work->n, jacobian.base,
                      jacobian.ld, jacobian.stride, blocks->values, block->rows, block->adds, sums.base,
                      sums.ld, sums.stride, sums.base + work->n * sums.ld * work->real_bytes, sums.stride, NULL,
                      block->group->count);
}

static optgpu_status pack_systems(block_evaluator *blocks, int64_t items, system_arguments *arguments) {
    large_work *work = &blocks->work;
    arguments->groups_per_item =
        divide_up(EVALUATION_SIZE(work->n), (int64_t)PACKED_PER_THREAD * work->threads);
    return optgpu_launch_on_items(work, ROLE_PACK_SYSTEM, items, arguments);
}

optgpu_status optgpu_finish_group(block_evaluator *blocks, const filled_block *last, int64_t stretches) {
    large_work *work = &blocks->work;
    const request_group *group = last->group;
    const int64_t vector_bytes = work->n * work->real_bytes;
    const shipment *answers = &blocks->post.shipments[blocks->post.latest];
    char *host_vectors = blocks->host_vectors +
                         2 * (blocks->post.latest * blocks->base.most_at_once + group->earlier) * vector_bytes;
    system_arguments arguments = arguments_for(blocks, last);
    arguments.stretches = stretches;
    arguments.host_vectors = integer_address(host_vectors);
    if (answers->parcels) {
        arguments.parcels =
            integer_address(answers->parcels + group->earlier * EVALUATION_SIZE(work->n) * work->real_bytes);
        arguments.addresses = integer_address(answers->addresses + group->earlier * (int64_t)sizeof(int64_t));
    }
    /* Sums that other processes add to cannot be factored yet. */
    arguments.form = group->kind == WANTS_TRIANGLE ? PACK_TRIANGLE
                     : work->job->exchange         ? PACK_SUMS
                                                   : PACK_FACTOR;
    arguments.from = for_kernel(arguments.form == PACK_TRIANGLE ? stacks_of(blocks, group) : blocks->sums);
    if (arguments.form == PACK_FACTOR) {
        arguments.groups_per_item = divide_up(work->n, work->threads);
        TRY(optgpu_launch_on_items(work, ROLE_PREPARE_SUMS, group->count, &arguments));
        TRY(optgpu_factor_sums(blocks, group->count));
        for (int64_t k = 0; k < group->count; k++) {
            group->requests[k].lengths = host_vectors + 2 * k * vector_bytes;
            group->requests[k].step = host_vectors + (2 * k + 1) * vector_bytes;
            group->requests[k].is_approximate = group->kind == WANTS_APPROXIMATE_SUMS;
        }
    }
    return pack_systems(blocks, group->count, &arguments);
}

static optgpu_status add_diagonal(block_evaluator *blocks, char *triangle, double multiplier,
                                  const void *diagonal) {
    large_work *work = &blocks->work;
    const int64_t n = work->n, size = work->real_bytes;
    TRY(reserve_stacks(blocks, 2 * n, &blocks->damped));
    const matrix_batch damped = {blocks->damped, 2 * n, 2 * n * (n + 1)};
    TRY(queue_copy(work, blocks->sums.base, triangle, SYSTEM_SIZE(n) * size));
    TRY(optgpu_copy(blocks->ctx, blocks->vectors, diagonal, n * size));
    system_arguments arguments = {.rows = 2 * n,
                                  .groups_per_item = n + 1,
                                  .from = for_kernel(blocks->sums),
                                  .to = for_kernel(damped),
                                  .vectors = integer_address(blocks->vectors),
                                  .info = integer_address(blocks->info),
                                  .form = PACK_TRIANGLE,
                                  .scale = as_real(work, multiplier)};
    TRY(optgpu_launch_on_items(work, ROLE_STACK_DAMPING, 1, &arguments));
    TRY(optgpu_factor_stacks(blocks, damped, 2 * n, 1));
    int32_t failed = 0;
    TRY(optgpu_copy(blocks->ctx, &failed, blocks->info, sizeof failed));
    if (failed)
        return OPTGPU_OVERFLOW;
    const double cost = real_at(work->job->type, triangle, AT(n, n));
    arguments.from = arguments.to;
    TRY(optgpu_send_system(&blocks->sender, triangle, &arguments.requests));
    TRY(pack_systems(blocks, 1, &arguments));
    TRY(optgpu_session_wait(work->gpu));
    set_real(work->job->type, triangle, AT(n, n), cost);
    return OPTGPU_OK;
}

bool optgpu_add_diagonal_on_gpu(evaluator *self, void *triangle, double multiplier, const void *diagonal) {
    block_evaluator *blocks = (block_evaluator *)self;
    const optgpu_status status = add_diagonal(blocks, triangle, multiplier, diagonal);
    /* The host can make up for too little memory, but a driver that failed may have written the triangle. */
    if (status == OPTGPU_DEVICE_ERROR)
        blocks->unreported = status;
    return status == OPTGPU_OK;
}
