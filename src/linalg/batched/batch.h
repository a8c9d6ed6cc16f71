/* The one form to which every batched factorization and solve is reduced. */
#ifndef OPTGPU_LINALG_BATCHED_BATCH_H
#define OPTGPU_LINALG_BATCHED_BATCH_H

#include "gemm/product.h"
#include "gpu/session.h"
#include "linalg/batched/kernel/shape.h"

/* One team computes an item, so larger ones belong to the routines for a single matrix. */
enum { LONGEST_SHORT_SIDE = 1024, MOST_ITEM_ELEMENTS = 1 << 22 };

typedef struct {
    optgpu_type type;
    item_shape shape; /* without its pitches */
    int64_t count;
    operand arrays[ITEM_ARRAYS];
    double tolerance;
    int max_sweeps;
} matrix_batch;

static inline matrix_shape stored_shape(const matrix_batch *batch, int which) {
    const array_form form = form_of(batch->shape, which);
    return (matrix_shape){form.rows, form.columns};
}

static inline int64_t array_element_bytes(const matrix_batch *batch, int which) {
    return which == ITEM_INFO                          ? (int64_t)sizeof(int32_t)
           : form_of(batch->shape, which).holds_pivots ? (int64_t)sizeof(int64_t)
                                                       : type_bytes(batch->type);
}

/* Cholesky's factorization (POTRF) or solve (POTRS) with the lower triangles of packed column-major items.
 * 0 < n <= LONGEST_SHORT_SIDE. b is NULL for a factorization, and else has one column an item. */
matrix_batch optgpu_packed_cholesky(int routine, optgpu_type type, int n, void *a, void *b, int32_t *info,
                                    int64_t count);

/* `count` items from `first` on. */
matrix_batch optgpu_batch_slice(const matrix_batch *batch, int64_t first, int64_t count);

batch_arguments optgpu_batch_arguments(const matrix_batch *batch);

/* Checks the arrays of a batch whose shape is valid, finds them and computes it. */
optgpu_status optgpu_run_batch(optgpu_context *ctx, matrix_batch *batch);

/* These take a checked batch whose items are not empty. The first only queues it on the session's stream, and
 * all its arrays must be in device memory; for the second all must be in the host's; the others go by
 * `on_device`. */
optgpu_status optgpu_queue_batch(gpu_session *gpu, const matrix_batch *batch);
optgpu_status optgpu_compute_batch_on_cpu(const matrix_batch *batch);
optgpu_status optgpu_run_batch_on_gpu(gpu_session *gpu, const matrix_batch *batch);
optgpu_status optgpu_run_batch_on_cpu(optgpu_context *ctx, const matrix_batch *batch);

/* About how many an item takes. */
double optgpu_item_multiplications(item_shape shape);

#endif
