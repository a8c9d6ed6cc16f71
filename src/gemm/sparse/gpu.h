/* The product of a compressed matrix on a GPU. */
#ifndef OPTGPU_GEMM_SPARSE_GPU_H
#define OPTGPU_GEMM_SPARSE_GPU_H

#include "gemm/composed/units.h"
#include "gemm/product.h"

static inline bool has_sparse_tensor_cores(const gpu_session *gpu, optgpu_type input) {
    return has_fragment_kernels(gpu) && type_bytes(input) <= 2;
}

/* The operand A is in the form of kernel/layout.h. Only C may be stored by rows. */
optgpu_status optgpu_queue_sparse(gpu_session *gpu, product p, bool has_c_by_rows);

#endif
