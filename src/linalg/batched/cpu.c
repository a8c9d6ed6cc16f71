/* Shares a batch among the CPU's threads. */
#include "linalg/batched/cpu.h"

#include "core/error.h"
#include "linalg/batched/batch.h"

#include <omp.h>
#include <stdlib.h>

enum { CACHE_LINE = 64, MULTIPLICATIONS_PER_SHARE = 1 << 16, OVERHEAD_PER_ITEM = 256 };

optgpu_status optgpu_compute_batch_on_cpu(const matrix_batch *batch) {
#define ITEM_RUNNERS(isa) {optgpu_run_items_f64_##isa, optgpu_run_items_f32_##isa},
    static item_runner *const variants[CPU_ISA_COUNT][2] = { CPU_ISAS(ITEM_RUNNERS) };
    item_runner *const run = variants[optgpu_best_isa()][batch->type == OPTGPU_F32];
    batch_arguments args = optgpu_batch_arguments(batch);
    /* An odd pitch keeps a row from falling into a few sets of the cache. */
    args.shape.pitch = args.shape.m | (args.shape.m > CACHE_LINE);
    args.shape.b_pitch = args.shape.n;
    const int64_t work_bytes = round_up(work_length(args.shape) * type_bytes(batch->type), CACHE_LINE);
    const int64_t share = divide_up(MULTIPLICATIONS_PER_SHARE,
                                    (int64_t)optgpu_item_multiplications(batch->shape) + OVERHEAD_PER_ITEM);
    const int threads = batch->count > share ? omp_get_max_threads() : 1;
    char *work = aligned_alloc(CACHE_LINE, (size_t)(threads * work_bytes));
    if (!work)
        return FAIL_NO_MEMORY("the work areas of a batch");
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (threads > 1)
    for (int64_t first = 0; first < batch->count; first += share)
        run(&args, work + omp_get_thread_num() * work_bytes, first, smaller(first + share, batch->count));
    free(work);
    return OPTGPU_OK;
}
