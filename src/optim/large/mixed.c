/* Forms J'J from a narrow copy of a block. Its diagonal and the gradient keep their full precision. */
#include "core/error.h"
#include "optgpu/jacobian.h"
#include "optim/large/blocks.h"

enum {
    /* The matrix units want aligned columns, so zeros pad them. */
    ROW_PADDING = 64,
    /* A scale that backs off by half needs fewer to get from 2^20 to 1. */
    MOST_TRIES = 24
};

static optgpu_status prepare(block_evaluator *blocks) {
    large_work *work = &blocks->work;
    const int64_t items = blocks->base.most_at_once, n = work->n;
    const int64_t product_bytes = round_up(items * n * n, ROW_PADDING) * (int64_t)sizeof(float);
    if (!work->job->scaler && !blocks->own_scaler)
        TRY(optgpu_amp_scaler_create(&blocks->own_scaler));
    if (!blocks->narrow_product)
        TRY(optgpu_large_take(work, MEMORY_DEVICE,
                              product_bytes +
                                  (blocks->room + items * ROW_PADDING) * n * type_bytes(work->job->mixed_type),
                              &blocks->narrow_product));
    blocks->narrow = blocks->narrow_product + product_bytes;
    return OPTGPU_OK;
}

static optgpu_status multiply(block_evaluator *blocks, const filled_block *block, double scale, int *overflow) {
    large_work *work = &blocks->work;
    const int64_t n = work->n, items = block->group->count, rows = round_up(block->rows, ROW_PADDING);
    system_arguments arguments = arguments_for(blocks, block);
    arguments.to = for_kernel((matrix_batch){blocks->narrow, rows, rows * n});
    arguments.groups_per_item = n;
    arguments.scale = as_real(work, scale);
    TRY(optgpu_launch_on_items(work, ROLE_NARROW_COLUMNS, items, &arguments));
    TRY(optgpu_normal_equations_strided_batched(blocks->ctx, work->job->mixed_type, OPTGPU_COL_MAJOR, rows, n,
                                                blocks->narrow, rows, rows * n, NULL, 0, 0,
                                                blocks->narrow_product, n, n * n, NULL, 0, NULL, items));
    return optgpu_amp_check_overflow(blocks->ctx, OPTGPU_F32, items * n * n, blocks->narrow_product, overflow);
}

static optgpu_status add_product(block_evaluator *blocks, const filled_block *block, double scale) {
    large_work *work = &blocks->work;
    system_arguments arguments = arguments_for(blocks, block);
    arguments.from = for_kernel((matrix_batch){blocks->narrow_product, work->n, work->n * work->n});
    arguments.groups_per_item = work->n + 1;
    arguments.scale = as_real(work, scale);
    return optgpu_launch_on_items(work, ROLE_WIDEN_PRODUCT, block->group->count, &arguments);
}

optgpu_status optgpu_add_narrow_sums(block_evaluator *blocks, const filled_block *block, bool *done) {
    const fit_job *job = blocks->work.job;
    /* Full precision needs no more memory. */
    if (prepare(blocks) != OPTGPU_OK)
        return OPTGPU_OK;
    optgpu_amp_scaler *scaler = job->scaler ? job->scaler : blocks->own_scaler;
    bool may_back_off = true;
    for (int tries = 0; tries < MOST_TRIES && may_back_off; tries++) {
        const double scale = optgpu_amp_scaler_scale(scaler);
        int overflow = 0;
        TRY(multiply(blocks, block, scale, &overflow));
        may_back_off =
            optgpu_amp_scaler_update(scaler, overflow) == OPTGPU_OK && optgpu_amp_scaler_scale(scaler) < scale;
        job->statistics[KEY_INDEX(OPTGPU_FIT_OVERFLOWS)] += overflow;
        *done = !overflow;
        if (*done)
            return add_product(blocks, block, scale);
    }
    return OPTGPU_OK;
}
