/* cuBLAS, opened at first use. Without it the library's own kernels do the work. */
#ifndef OPTGPU_GEMM_CUDA_CUBLAS_H
#define OPTGPU_GEMM_CUDA_CUBLAS_H

#include "gemm/product.h"
#include "gpu/session.h"

/* op(T) X = B, or X op(T) = B, in column-major arrays of fp64 or fp32. X replaces B, which is m x n. */
typedef struct {
    optgpu_type type;
    int64_t m, n;
    operand t, b;
    bool on_right, is_upper, transposes, has_ones;
} triangular_system;

#ifdef HAVE_CUDA

bool optgpu_cublas_is_available(const gpu_session *gpu);

/* Queues a product of device arrays with k > 0; a symmetric one is a single triangle in fp64 or fp32. Leaves
 * *done false if cuBLAS has no kernel for it. */
optgpu_status optgpu_cublas_multiply(gpu_session *gpu, const product *p, bool *done);

optgpu_status optgpu_cublas_solve(gpu_session *gpu, const triangular_system *system);

#else

static inline bool optgpu_cublas_is_available(const gpu_session *gpu) {
    (void)gpu;
    return false;
}

static inline optgpu_status optgpu_cublas_multiply(gpu_session *gpu, const product *p, bool *done) {
    (void)gpu, (void)p;
    *done = false;
    return OPTGPU_OK;
}

static inline optgpu_status optgpu_cublas_solve(gpu_session *gpu, const triangular_system *system) {
    (void)gpu, (void)system;
    return OPTGPU_UNSUPPORTED;
}

#endif

#endif
