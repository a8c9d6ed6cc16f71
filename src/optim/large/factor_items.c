#include "optim/large/factor_items.h"

#include "core/error.h"
#include "optgpu/linalg.h"
#include "optgpu/linalg_batched.h"

/* The batched routines give an item one group of threads, which does this many multiplications in the time that
 * a call for a single matrix takes. */
#define MULTIPLICATIONS_PER_CALL 0x1p20

enum { MOST_BATCHED_COLUMNS = 1024, MOST_BATCHED_ELEMENTS = 1 << 22, ITEMS_TO_FILL_A_GPU = 64 };

static bool suits_batch(int64_t rows, int64_t columns, int64_t items) {
    const double multiplications = (double)rows * (double)columns * (double)columns;
    return columns <= MOST_BATCHED_COLUMNS && rows * columns <= MOST_BATCHED_ELEMENTS &&
           (items >= ITEMS_TO_FILL_A_GPU || multiplications <= (double)items * MULTIPLICATIONS_PER_CALL);
}

/* A fault in the matrix is the item's outcome, and no failure of the call. */
static optgpu_status note_outcome(const block_evaluator *blocks, optgpu_status status, char *info,
                                  int64_t item) {
    const int32_t failed = status == OPTGPU_NOT_POSITIVE_DEFINITE || status == OPTGPU_SINGULAR ||
                           status == OPTGPU_INVALID_DATA || status == OPTGPU_OVERFLOW;
    if (!failed)
        TRY(status);
    return optgpu_copy(blocks->ctx, info + item * (int64_t)sizeof failed, &failed, sizeof failed);
}

#define CALL_IN_TYPE(blocks, routine, ...) \
    ((blocks)->work.job->type == OPTGPU_F64 ? optgpu_d##routine((blocks)->ctx, OPTGPU_COL_MAJOR, __VA_ARGS__) \
                                            : optgpu_s##routine((blocks)->ctx, OPTGPU_COL_MAJOR, __VA_ARGS__))

optgpu_status optgpu_factor_sums(block_evaluator *blocks, int64_t items) {
    const optgpu_type type = blocks->work.job->type;
    const int64_t n = blocks->work.n, size = blocks->work.real_bytes;
    const matrix_batch sums = blocks->sums;
    if (suits_batch(n + 1, n + 1, items)) {
        TRY(optgpu_potrf_strided_batched(blocks->ctx, type, OPTGPU_COL_MAJOR, 'U', n + 1, sums.base, sums.ld,
                                         sums.stride, (int32_t *)blocks->info, items));
        return optgpu_potrs_strided_batched(blocks->ctx, type, OPTGPU_COL_MAJOR, 'U', n, 1, sums.base, sums.ld,
                                            sums.stride, blocks->vectors + n * size, n, 2 * n,
                                            (int32_t *)blocks->solve_info, items);
    }
    for (int64_t item = 0; item < items; item++) {
        void *matrix = sums.base + item * sums.stride * size,
             *step = blocks->vectors + (2 * item + 1) * n * size;
        optgpu_status status = CALL_IN_TYPE(blocks, potrf, 'U', n + 1, matrix, sums.ld);
        TRY(note_outcome(blocks, status, blocks->info, item));
        if (status == OPTGPU_OK)
            status = CALL_IN_TYPE(blocks, potrs, 'U', n, 1, matrix, sums.ld, step, n);
        TRY(note_outcome(blocks, status, blocks->solve_info, item));
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_factor_stacks(block_evaluator *blocks, matrix_batch stacks, int64_t rows, int64_t items) {
    const int64_t columns = blocks->work.n + 1, size = blocks->work.real_bytes;
    if (!blocks->tau)
        TRY(optgpu_large_take(&blocks->work, MEMORY_DEVICE, blocks->base.most_at_once * columns * size,
                              &blocks->tau));
    if (suits_batch(rows, columns, items))
        return optgpu_geqrf_strided_batched(blocks->ctx, blocks->work.job->type, OPTGPU_COL_MAJOR, rows,
                                            columns, stacks.base, stacks.ld, stacks.stride, blocks->tau,
                                            columns, (int32_t *)blocks->info, items);
    for (int64_t item = 0; item < items; item++) {
        void *matrix = stacks.base + item * stacks.stride * size, *tau = blocks->tau;
        TRY(note_outcome(blocks, CALL_IN_TYPE(blocks, geqrf, rows, columns, matrix, stacks.ld, tau),
                         blocks->info, item));
    }
    return OPTGPU_OK;
}
