/* Each queues one kind of kernel for a product of device arrays, with k > 0. */
#ifndef OPTGPU_GEMM_GPU_KERNELS_H
#define OPTGPU_GEMM_GPU_KERNELS_H

#include "gemm/product.h"
#include "gpu/session.h"

/* Any product without residuals. */
optgpu_status optgpu_queue_tiled(gpu_session *gpu, const product *p);

/* fp64 or fp32 with sides of at most LISTED_SIDE. */
bool optgpu_has_tensor_tiles(const device_description *device, optgpu_type input);
optgpu_status optgpu_queue_tensor_tiles(gpu_session *gpu, const product *p);

/* `count` listed_tiles in device memory, with the types and transposes of `common`. */
optgpu_status optgpu_queue_tile_list(gpu_session *gpu, const product *common, const void *tiles, int64_t count);

/* This kernel is compiled for each shape. */
bool optgpu_fits_small_kernel(const device_description *device, const product *p);
optgpu_status optgpu_queue_small(gpu_session *gpu, const product *p);

/* m is 1. */
optgpu_status optgpu_queue_vector(gpu_session *gpu, const product *p);

/* A symmetric product of 1 to WIDEST_GRAM columns. */
optgpu_status optgpu_queue_gram(gpu_session *gpu, const product *p);

#endif
