/* Lets the CPU compute on device arrays. */
#ifndef OPTGPU_GEMM_MIRROR_H
#define OPTGPU_GEMM_MIRROR_H

#include "gemm/gpu/packing.h"

/* Points the operand to a host copy of everything from its lowest address to its highest. The caller frees
 * *mirror, also after a failure. */
optgpu_status optgpu_open_mirror(optgpu_context *ctx, operand *moved, matrix_shape shape, int64_t bytes_each,
                                 int64_t count, bool is_read, char **mirror);

/* The gaps may hold other results, so only the output's own elements go back. */
optgpu_status optgpu_return_mirror(optgpu_context *ctx, const host_matrices *host, char *device);

#endif
