/* A call that is composed of products and small kernels. Its arrays are checked and brought to one device. */
#ifndef OPTGPU_GEMM_COMPOSED_CALL_H
#define OPTGPU_GEMM_COMPOSED_CALL_H

#include "gemm/product.h"
#include "gpu/session.h"

enum { MOST_CALL_ARRAYS = 4 };

/* A column-major matrix. One that is neither read nor written is absent. */
typedef struct {
    operand at;
    matrix_shape shape;
    int64_t element_bytes;
    bool is_read, is_written;
    bool has_items;     /* Each column is one. Other arrays serve all items. */
    bool may_be_output; /* if it is exactly that array */
} call_array;

typedef struct composed_call {
    call_array arrays[MOST_CALL_ARRAYS];
    int64_t items;      /* which are independent, so that host arrays can pass through a GPU in pieces */
    bool suits_gpu;     /* even with host arrays */
    int64_t kept_bytes; /* of a block that `compute` puts beside the arrays */

    /* Gets the call with all arrays in the memory of `gpu`, or without one in the host's. */
    optgpu_status (*compute)(gpu_session *gpu, const struct composed_call *call);
    const void *details;
} composed_call;

optgpu_status optgpu_run_composed(optgpu_context *ctx, composed_call *call);

/* These work on the host if `gpu` is NULL. Memory may be returned while work on it is still queued. */
optgpu_status optgpu_take_workspace(gpu_session *gpu, int64_t bytes, void **memory);
void optgpu_return_workspace(gpu_session *gpu, void *memory);
optgpu_status optgpu_multiply_placed(gpu_session *gpu, product p);

/* A workspace of at most this size leaves room for the caller's arrays. */
static inline int64_t workspace_limit(const gpu_session *gpu, int64_t on_gpu, int64_t on_cpu) {
    return gpu ? smaller(on_gpu, memory_share(&gpu->description, 16)) : on_cpu;
}

/* Checks a product in the caller's layout, makes it column-major, and gives `call` its arrays as one item. A
 * product that reads no input is computed here, and leaves the call without items. */
optgpu_status optgpu_compose_product(optgpu_context *ctx, optgpu_layout layout, product *p,
                                     composed_call *call);

#endif
