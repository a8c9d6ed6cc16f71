/* Brings the arrays of a call to the memory that it computes in, and its results back. */
#ifndef OPTGPU_GEMM_MOVING_H
#define OPTGPU_GEMM_MOVING_H

#include "gemm/product.h"
#include "gpu/staging.h"

enum { MOST_MOVABLE_ARRAYS = 5 };

typedef struct {
    operand *at; /* in a copy of the call, since moving the array changes it */
    matrix_shape shape;
    int64_t element_bytes, items;
    int part;
    bool is_read, is_written;
} movable_array;

static inline movable_array movable_operand(product *p, int which) {
    return (movable_array){.at = &p->operands[which],
                           .shape = optgpu_operand_shape(p, which),
                           .element_bytes = element_bytes(p, which),
                           .items = p->count,
                           .part = which == OPERAND_C && p->is_symmetric ? p->part : PART_WHOLE,
                           .is_read = which < OPERAND_C || p->beta != 0,
                           .is_written = which >= OPERAND_C};
}

/* Of no items if the array is absent or in device memory. */
host_matrices optgpu_host_part(const movable_array *array);

void optgpu_point_to_packed(const movable_array *array, char *device);

typedef struct {
    movable_array arrays[MOST_MOVABLE_ARRAYS];
    int array_count;

    /* Gets `call` with all arrays in the memory of `gpu`, or without one in the host's. */
    optgpu_status (*compute)(gpu_session *gpu, const void *call);
    const void *call;
} movable_call;

/* The size of a block for packed copies of all host arrays; 0 without any. */
int64_t optgpu_staged_bytes(const movable_call *movable);

/* Computes on a GPU, with packed copies of the host arrays in `block`, or if that is NULL each in a block of
 * its own. Without host arrays the work is only queued. */
optgpu_status optgpu_compute_staged(gpu_session *gpu, const movable_call *movable, char *block);

/* Computes on the CPU, with copies of the device arrays. */
optgpu_status optgpu_compute_mirrored(optgpu_context *ctx, const movable_call *movable);

#endif
