/* Factorizations without a vendor library: panels go to LAPACK on the host, and updates to products on the GPU.
 */
#ifndef OPTGPU_LINALG_GPU_HYBRID_H
#define OPTGPU_LINALG_GPU_HYBRID_H

#include "linalg/factorizer.h"

extern const factorizer optgpu_hybrid;

#endif
