#ifndef OPTGPU_GEMM_GPU_STAGE_H
#define OPTGPU_GEMM_GPU_STAGE_H

#include "gemm/product.h"
#include "gpu/session.h"

/* Computes a checked and located product. Host operands are copied to the device, a piece at a time if they are
 * too large for it. Without any, the work is only queued. */
optgpu_status optgpu_run_on_gpu(gpu_session *gpu, const product *p);

#endif
