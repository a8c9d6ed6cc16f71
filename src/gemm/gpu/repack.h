/* Copies an input to the layout that tensor cores are fed fastest from. */
#ifndef OPTGPU_GEMM_GPU_REPACK_H
#define OPTGPU_GEMM_GPU_REPACK_H

#include "gemm/product.h"
#include "gpu/session.h"

enum { REPACK_TILE = 64 };

/* Points the operand to a copy with k along its columns, and both sides padded with zeros to a multiple of
 * REPACK_TILE. The caller sets the transpose to match, and gives *block back to the pool. */
optgpu_status optgpu_repack_input(gpu_session *gpu, product *p, int which, void **block);

#endif
