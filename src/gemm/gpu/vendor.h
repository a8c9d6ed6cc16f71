#ifndef OPTGPU_GEMM_GPU_VENDOR_H
#define OPTGPU_GEMM_GPU_VENDOR_H

#include "gemm/product.h"
#include "gpu/session.h"

/* Queues a product of device arrays, with k > 0 and without residuals, in the form that cuBLAS computes
 * fastest. Leaves *done false if there is no cuBLAS or it has no kernel for this. */
optgpu_status optgpu_queue_on_vendor_blas(gpu_session *gpu, const product *p, bool *done);

#endif
