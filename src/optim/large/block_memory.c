/* Chooses the rows and the fits of a block, and takes its memory. */
#include "optim/large/blocks.h"
#include "optim/large/budget.h"

/* Larger blocks are no faster. The host's part of one is pinned, which takes long. */
#define USUAL_BLOCK_BYTES (1024 * MIB)
#define HOST_BLOCK_BYTES (64 * MIB)

/* For each list in flight. Together they stay within what the pinned pool keeps for the next run. */
#define SYSTEMS_BYTES (80 * MIB)

/* A smaller batch gains less by overlapping its lists than their launches cost. */
#define LEAST_BYTES_TO_OVERLAP (16 * MIB)

enum {
    /* A QR or a conversion needs room for up to two more copies of a block. */
    BLOCK_COPIES = 3,
    /* Wide systems are padded to what the matrix units read fastest. */
    PADDED_COLUMNS = 128,
    COLUMN_PADDING = 16,
    MOST_FITS_AT_ONCE = 16384
};

static bool fills_on_host(const block_evaluator *blocks) {
    return blocks->callback && !blocks->callback->on_device;
}

static int64_t bytes_per_row(const large_work *work) {
    return (work->n + 2) * work->real_bytes + host_bytes_per_point(work->job);
}

/* For lists of at most this many items. Those of one fit are so large that they keep the device busy alone. */
static bool overlaps_lists(const large_work *work, int64_t items) {
    const fit_job *job = work->job;
    const bool is_large = job->fits >= LEAST_BYTES_TO_OVERLAP / (EVALUATION_SIZE(work->n) * work->real_bytes);
    return !job->exchange && items >= MOST_LISTS_IN_FLIGHT &&
           (is_large || job->fits > (MOST_LISTS_IN_FLIGHT - 1) * items);
}

/* Returns whether the lists overlap. */
static bool size_blocks(block_evaluator *blocks, int64_t block_bytes) {
    const large_work *work = &blocks->work;
    const int64_t points = larger(work->job->points, 1),
                  usual_points = smaller(points, 2 * job_mean_points(work->job)), side = work->n + 1;
    const int64_t rows =
        larger(block_bytes / bytes_per_row(work) / FEWEST_ROWS_AT_ONCE, 1) * FEWEST_ROWS_AT_ONCE;
    const int64_t most_fits = smaller(SYSTEMS_BYTES / (side * side * work->real_bytes), MOST_FITS_AT_ONCE);
    const int64_t items = clamped(smaller(rows / usual_points, most_fits), 1, work->job->fits);
    const bool overlaps = overlaps_lists(work, items);
    /* Equal shares leave no small last one. */
    const int64_t shares = round_up(divide_up(work->job->fits, items), overlaps ? MOST_LISTS_IN_FLIGHT : 1);
    blocks->base.most_at_once = divide_up(work->job->fits, shares);
    const bool needs_all_rows = blocks->callback && blocks->callback->needs_all_rows;
    blocks->room = larger(needs_all_rows ? points : smaller(rows, points),
                          smaller(rows, blocks->base.most_at_once * usual_points));
    blocks->sums.ld = side < PADDED_COLUMNS ? side : round_up(side, COLUMN_PADDING);
    blocks->sums.stride = side * blocks->sums.ld;
    return overlaps;
}

static optgpu_status take_memory(block_evaluator *blocks, bool overlaps) {
    large_work *work = &blocks->work;
    const int64_t items = blocks->base.most_at_once, n = work->n, rows = blocks->room;
    const int64_t hoisted = blocks->callback ? 0 : work->job->careful->hoisted_count;
    const int64_t host_rows = fills_on_host(blocks) ? rows : 0;
    const struct {
        char **memory;
        memory_kind kind;
        int64_t reals;
    } buffers[] = {{&blocks->jacobian, MEMORY_DEVICE, rows * n},
                   {&blocks->values, MEMORY_DEVICE, rows},
                   {&blocks->multipliers, MEMORY_DEVICE, rows},
                   {&blocks->hoisted, MEMORY_DEVICE, items * hoisted},
                   {&blocks->totals, MEMORY_DEVICE, optgpu_most_stretches(work, items) * STRETCH_REALS},
                   {&blocks->sums.base, MEMORY_DEVICE, items * blocks->sums.stride},
                   {&blocks->vectors, MEMORY_DEVICE, items * 2 * n},
                   {&blocks->info, MEMORY_DEVICE, items},
                   {&blocks->solve_info, MEMORY_DEVICE, items},
                   {&blocks->host_vectors, MEMORY_PINNED, MOST_LISTS_IN_FLIGHT * items * 2 * n},
                   {&blocks->undefined, MEMORY_PINNED, items},
                   {&blocks->host_values, MEMORY_PINNED, host_rows},
                   {&blocks->host_jacobian, MEMORY_PINNED, host_rows * n}};
    for (int k = 0; k < COUNT_OF(buffers); k++)
        if (buffers[k].reals > 0)
            TRY(optgpu_large_take(work, buffers[k].kind, buffers[k].reals * work->real_bytes,
                                  buffers[k].memory));
    if (overlaps)
        TRY(optgpu_delivery_open(&blocks->post, work, items));
    TRY(optgpu_sender_open(&blocks->sender, work, items, rows, !work->job->exchange));
    const int64_t left =
        memory_budget(work->job, &work->gpu->description) - BLOCK_COPIES * rows * bytes_per_row(work);
    return optgpu_data_open(&blocks->data, work, items,
                            larger(left, 0) + rows * host_bytes_per_point(work->job), rows);
}

optgpu_status optgpu_allocate_blocks(block_evaluator *blocks) {
    large_work *work = &blocks->work;
    const fit_job *job = work->job;
    const device_description *device = &work->gpu->description;
    const int64_t budget = memory_budget(job, device);
    const bool needs_all_rows = blocks->callback && blocks->callback->needs_all_rows;
    const int64_t least_bytes =
        (needs_all_rows ? job->points : smaller(job->points, FEWEST_ROWS_AT_ONCE)) * bytes_per_row(work);
    if (least_bytes > budget / BLOCK_COPIES)
        return refuse_memory_limit(job, BLOCK_COPIES * least_bytes,
                                   needs_all_rows ? "; a callback with OPTGPU_ROW_BLOCKS needs less" : "");
    /* Half the budget is left for the data. */
    int64_t block_bytes = smaller(smaller(budget / BLOCK_COPIES, device->largest_allocation) / 2,
                                  fills_on_host(blocks) ? HOST_BLOCK_BYTES : USUAL_BLOCK_BYTES);
    for (;; block_bytes /= 4) {
        const optgpu_status status = take_memory(blocks, size_blocks(blocks, block_bytes));
        if (status != OPTGPU_OUT_OF_MEMORY || block_bytes <= least_bytes)
            return status;
        optgpu_delivery_close(&blocks->post);
        optgpu_large_release(work);
    }
}
