/* Walks over the blocks of a group of requests, and has the model fill each. */
#include "optim/large/blocks.h"

#include "core/error.h"
#include "optim/gpu/evaluators.h"

#include <math.h>
#include <stdlib.h>

/* Below this the host adds the damping sooner. */
enum { FEWEST_PARAMETERS_TO_DAMP = 384 };

static optgpu_status fill_from_formula(block_evaluator *blocks, stretch_arguments arguments) {
    large_work *work = &blocks->work;
    if (!arguments.adds)
        TRY(optgpu_launch_on_stretches(work, ROLE_HOIST, &arguments));
    arguments.stretch_rows = work->threads;
    arguments.stretches = divide_up(arguments.rows, work->threads);
    return optgpu_launch_on_stretches(work, ROLE_STORE_ROWS, &arguments);
}

static optgpu_status fill_from_callback(block_evaluator *blocks, const filled_block *block, int64_t first_row) {
    const large_work *work = &blocks->work;
    row_source *source = blocks->callback;
    const row_block wanted = {.requests = block->group->requests,
                              .count = block->group->count,
                              .first_row = first_row,
                              .rows = block->rows,
                              .values = source->on_device ? blocks->values : blocks->host_values,
                              .jacobian = source->on_device ? blocks->jacobian : blocks->host_jacobian,
                              .undefined = (bool *)blocks->undefined};
    TRY(source->fill(source, &wanted));
    if (source->on_device)
        return OPTGPU_OK;
    /* The next fetch waits for these copies. */
    const int64_t bytes = wanted.count * wanted.rows * work->real_bytes;
    TRY(queue_copy(work, blocks->values, blocks->host_values, bytes));
    return queue_copy(work, blocks->jacobian, blocks->host_jacobian, bytes * work->n);
}

static optgpu_status spoil_undefined_costs(const block_evaluator *blocks, int64_t items, int64_t stretches) {
    const large_work *work = &blocks->work;
    const any_real nan = as_real(work, (double)NAN);
    const bool *undefined = (const bool *)blocks->undefined;
    for (int64_t item = 0; blocks->callback && item < items; item++) {
        char *cost =
            blocks->totals + (item * stretches * STRETCH_REALS + 2 * (int64_t)TOTAL_COST) * work->real_bytes;
        if (undefined[item])
            TRY(optgpu_copy(blocks->ctx, cost, &nan, work->real_bytes));
    }
    return OPTGPU_OK;
}

static optgpu_status reduce_rows(block_evaluator *blocks, const request_group *group) {
    const int64_t block_rows = block_rows_of(blocks, group);
    for (int64_t item = 0; item < group->count; item++)
        ((bool *)blocks->undefined)[item] = false;
    stretch_arguments arguments = {.requests = group->on_device,
                                   .hoisted = integer_address(blocks->hoisted),
                                   .values = integer_address(blocks->values),
                                   .multipliers = integer_address(blocks->multipliers),
                                   .jacobian = integer_address(blocks->jacobian),
                                   .results = integer_address(blocks->totals)};
    optgpu_cut_into_stretches(&blocks->work, group->count, block_rows, &arguments);
    filled_block block = {.group = group};
    for (int64_t row = 0; row < group->rows; row += block_rows) {
        arguments.rows = block.rows = smaller(block_rows, group->rows - row);
        arguments.adds = block.adds = row > 0;
        TRY(optgpu_data_fetch(&blocks->data, group->requests, row, &arguments));
        TRY(blocks->callback ? fill_from_callback(blocks, &block, row) : fill_from_formula(blocks, arguments));
        TRY(optgpu_launch_on_stretches(&blocks->work, ROLE_RESIDUALS, &arguments));
        TRY(optgpu_reduce_block(blocks, &block));
    }
    TRY(spoil_undefined_costs(blocks, group->count, arguments.stretches));
    return optgpu_finish_group(blocks, &block, arguments.stretches);
}

static optgpu_status evaluate_group(evaluator *self, const request_group *group) {
    block_evaluator *blocks = (block_evaluator *)self;
    if (!self->collect) {
        TRY(reduce_rows(blocks, group));
        return optgpu_session_wait(blocks->work.gpu);
    }
    /* Until here the device was busy with the previous list. */
    if (group->earlier == 0) {
        TRY(optgpu_delivery_dispatch(&blocks->post));
        optgpu_delivery_begin(&blocks->post, group->list, group->list_count);
    }
    return reduce_rows(blocks, group);
}

static optgpu_status evaluate(evaluator *self, evaluation *list, int64_t count) {
    block_evaluator *blocks = (block_evaluator *)self;
    TRY(blocks->unreported);
    const optgpu_status status = optgpu_evaluate_in_groups(&blocks->sender, list, count, evaluate_group, self);
    if (status != OPTGPU_OK)
        blocks->post.shipments[blocks->post.latest].unsent = 0;
    return status;
}

static optgpu_status collect(evaluator *self, const evaluation *list) {
    return optgpu_delivery_collect(&((block_evaluator *)self)->post, list);
}

static optgpu_status survey(evaluator *self, int64_t first, int64_t count, fit_survey *surveys) {
    return optgpu_data_survey(&((block_evaluator *)self)->data, first, count, surveys);
}

static void close_evaluator(evaluator *self) {
    block_evaluator *blocks = (block_evaluator *)self;
    optgpu_delivery_close(&blocks->post);
    optgpu_large_release(&blocks->work);
    optgpu_amp_scaler_destroy(blocks->own_scaler);
    free(blocks);
}

optgpu_status optgpu_open_block_evaluator(evaluator **model, optgpu_context *ctx, gpu_session *gpu,
                                          const fit_job *job, row_source *rows) {
    block_evaluator *blocks = calloc(1, sizeof *blocks);
    if (!blocks)
        return FAIL_NO_MEMORY("the fit");
    blocks->ctx = ctx;
    blocks->work = optgpu_large_work(gpu, job);
    blocks->callback = rows;
    blocks->base = (evaluator){
        .jacobian_error = rows ? rows->jacobian_error : 0,
        .systems = &gpu->pinned_pool,
        .survey = survey,
        .evaluate = evaluate,
        .add_diagonal = blocks->work.n >= FEWEST_PARAMETERS_TO_DAMP ? optgpu_add_diagonal_on_gpu : NULL,
        .close = close_evaluator};
    *model = &blocks->base;
    TRY(optgpu_allocate_blocks(blocks));
    blocks->base.collect = blocks->post.work ? collect : NULL;
    return OPTGPU_OK;
}
