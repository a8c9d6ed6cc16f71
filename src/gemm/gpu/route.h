#ifndef OPTGPU_GEMM_GPU_ROUTE_H
#define OPTGPU_GEMM_GPU_ROUTE_H

#include "gemm/product.h"
#include "gpu/session.h"

/* Queues a product whose operands are all in device memory, on the kernel or library that is fastest for it. */
optgpu_status optgpu_queue_product(gpu_session *gpu, const product *p);

/* Whether a GEMM goes to cuBLAS or a tiled kernel, and not to one for vectors or small matrices. */
bool optgpu_is_general_product(const gpu_session *gpu, const product *p);

#endif
