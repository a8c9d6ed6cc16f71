/* cuSOLVER, opened at first use. Without it the hybrid factorizations do the work. */
#ifndef OPTGPU_LINALG_CUDA_CUSOLVER_H
#define OPTGPU_LINALG_CUDA_CUSOLVER_H

#include "linalg/factorizer.h"

#ifdef HAVE_CUDA

/* NULL if the GPU is not CUDA's or the library is missing. */
const factorizer *optgpu_cusolver_for(const gpu_session *gpu);

#else

static inline const factorizer *optgpu_cusolver_for(const gpu_session *gpu) {
    (void)gpu;
    return NULL;
}

#endif

#endif
