/* What the launches of all matrix kernels share. */
#ifndef OPTGPU_GEMM_GPU_LAUNCH_H
#define OPTGPU_GEMM_GPU_LAUNCH_H

#include "gemm/product.h"
#include "gpu/builtin.h"

enum { USUAL_THREADS = 256 };

/* The most that a thread loads at once. */
enum { PACK_BYTES = 16 };

typedef struct {
    builtin_kernel kernel;
    product_arguments args;
    int threads;
    int64_t resident_groups; /* that a compute unit should have registers for */
} matrix_launch;

/* `file` is under src/. The product starts out in one stretch of k. */
void optgpu_start_launch(matrix_launch *launch, const char *file, const product *p, int threads);

/* For a kernel that reads only sums, and so serves every input type that has them. */
static inline product of_sums(const product *p) {
    product sums = *p;
    sums.input = sum_type(p->input);
    return sums;
}

/* Cuts k into at most `wanted` stretches, each a multiple of `unit` long. */
void optgpu_split_k(matrix_launch *launch, int64_t wanted, int64_t unit);

optgpu_status optgpu_launch(gpu_session *gpu, matrix_launch *launch, optgpu_type output, int64_t groups);

/* Launches a kernel that writes partial sums, and the one that finishes them. */
optgpu_status optgpu_launch_in_parts(gpu_session *gpu, matrix_launch *launch, const product *p, int64_t groups);

/* In parts if k is split. */
static inline optgpu_status optgpu_launch_stretches(gpu_session *gpu, matrix_launch *launch, const product *p,
                                                    int64_t groups) {
    return launch->args.splits > 1 ? optgpu_launch_in_parts(gpu, launch, p, groups)
                                   : optgpu_launch(gpu, launch, p->output, groups);
}

/* Whether each item of an input, and each line `step` elements further, is known to begin at a multiple of
 * `bytes`. */
static inline bool starts_are_aligned(const product *p, matrix_view input, int64_t step, int64_t bytes) {
    const int64_t steps = step | (p->count > 1 ? input.item_step : 0);
    return !input.is_table && input.address % bytes == 0 && steps % (bytes / type_bytes(p->input)) == 0;
}

/* Stores a product's results from its partial sums, of which there may be none. */
optgpu_status optgpu_queue_finish(gpu_session *gpu, const product *p, const void *partials, int64_t splits);

#endif
