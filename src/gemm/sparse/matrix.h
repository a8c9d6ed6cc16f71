/* A compressed 2:4 matrix. */
#ifndef OPTGPU_GEMM_SPARSE_MATRIX_H
#define OPTGPU_GEMM_SPARSE_MATRIX_H

#include "gemm/composed/each.h"
#include "gemm/sparse/kernel/layout.h"
#include "optgpu/sparse.h"

struct optgpu_sparse {
    optgpu_context *ctx;
    optgpu_type type;
    int64_t m, k;
    gpu_session *holder; /* NULL for the host */
    void *memory;        /* NULL if the matrix is empty */
};

static inline bool is_sparse_type(optgpu_type type) {
    return type == OPTGPU_F32 || type == OPTGPU_F16 || type == OPTGPU_BF16 || type == OPTGPU_I8;
}

static inline sparse_layout layout_of(const optgpu_sparse *sparse) {
    return lay_out_sparse(integer_address(sparse->memory), sparse->m, sparse->k, type_bytes(sparse->type));
}

static inline int64_t compressed_bytes(const optgpu_sparse *sparse) {
    const sparse_layout layout = layout_of(sparse);
    return layout.places - layout.values + layout.row_tiles * layout.depth_tiles * TILE_PLACES_BYTES;
}

/* Gives the matrix memory on `gpu`, or without one on the host. Any contents move there and stay. */
optgpu_status optgpu_sparse_place(optgpu_sparse *sparse, gpu_session *gpu);

#endif
