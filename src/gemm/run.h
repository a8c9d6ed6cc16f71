/* Takes a product to the device that is to compute it. */
#ifndef OPTGPU_GEMM_RUN_H
#define OPTGPU_GEMM_RUN_H

#include "gemm/product.h"
#include "gpu/session.h"

/* With a shorter side, moving an element takes longer than using it. */
enum { SHORTEST_SIDE_FOR_GPU = 256 };

/* A CPU does this many multiplications in the time that starting a GPU takes. */
#define LEAST_GAIN_FOR_GPU 0x1p35

/* Checks a column-major product, finds its arrays and computes it. */
optgpu_status optgpu_run_product(optgpu_context *ctx, product *p);

/* The multiplications that a GPU would do faster even if they were on host arrays. */
static inline double gain_from_gpu(const product *p) {
    const bool repays_moving = smaller(smaller(p->m, p->n), p->k) >= SHORTEST_SIDE_FOR_GPU;
    return repays_moving ? multiplications_per_item(p) * (double)p->count : 0;
}

/* Gives a zeroed session the back end and description of the GPU, if any, that large products would go to on
 * the named device. The routing reads nothing else, so the GPU need not be opened. */
optgpu_status optgpu_find_multiplier(const char *name, optgpu_type input, gpu_session *gpu);

/* Computes a checked and located product. Host operands are copied to the device, a piece at a time if they are
 * too large for it. Without any, the work is only queued. */
optgpu_status optgpu_run_on_gpu(gpu_session *gpu, const product *p);

/* Computes a checked and located product on the CPU, on copies of its device arrays. */
optgpu_status optgpu_run_on_cpu(optgpu_context *ctx, const product *p);

#endif
