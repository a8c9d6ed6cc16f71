/* Each queues one kind of kernel for a product of device arrays, with k > 0. */
#ifndef OPTGPU_GEMM_GPU_KERNELS_H
#define OPTGPU_GEMM_GPU_KERNELS_H

#include "gemm/product.h"
#include "gpu/session.h"

/* Any product without residuals. */
optgpu_status optgpu_queue_tiled(gpu_session *gpu, const product *p);
optgpu_status optgpu_queue_warp_tiles(gpu_session *gpu, const product *p);

/* `count` listed_tiles in device memory, with the types and transposes of `common`. */
optgpu_status optgpu_queue_tile_list(gpu_session *gpu, const product *common, const void *tiles, int64_t count);

bool optgpu_suits_small_kernel(const gpu_session *gpu, const product *p);
optgpu_status optgpu_queue_small(gpu_session *gpu, const product *p);

/* m is 1. */
optgpu_status optgpu_queue_vector(gpu_session *gpu, const product *p);

/* A symmetric product of 1 to WIDEST_GRAM columns. */
optgpu_status optgpu_queue_gram(gpu_session *gpu, const product *p);

#endif
