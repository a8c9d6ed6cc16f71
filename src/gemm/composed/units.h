/* What runs on a device's matrix units. */
#ifndef OPTGPU_GEMM_COMPOSED_UNITS_H
#define OPTGPU_GEMM_COMPOSED_UNITS_H

#include "gpu/session.h"

/* Whether kernel/fragments.h and the sparse instruction work. They came with bf16. */
static inline bool has_fragment_kernels(const gpu_session *gpu) {
    return gpu && !gpu->description.has_xmx && gpu->description.matrix_tiles[OPTGPU_BF16].k > 0;
}

#endif
