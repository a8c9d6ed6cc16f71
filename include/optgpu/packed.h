/* Products of matrices with elements of 4 bits or 1. The rules of optgpu/blas.h hold. */
#ifndef OPTGPU_PACKED_H
#define OPTGPU_PACKED_H

#include "optgpu/blas.h"

#ifdef __cplusplus
extern "C" {
#endif

/* optgpu_gemm for A and B of the type OPTGPU_I4, _BIT or _BIPOLAR. alpha and beta must be int32 values,
 * and it is exact if the sums and results fit.
 *
 * Elements fill each byte from its lowest bits up. lda and ldb count elements, and must be multiples of 2 for
 * OPTGPU_I4 and else of 8, so that each column or row begins a byte. The bits after its end may hold anything.
 */
optgpu_status optgpu_gemm_packed(optgpu_context *ctx, optgpu_type input, optgpu_layout layout,
                                 optgpu_transpose transa, optgpu_transpose transb, int64_t m, int64_t n,
                                 int64_t k, double alpha, const void *a, int64_t lda, const void *b,
                                 int64_t ldb, double beta, int32_t *c, int64_t ldc);

#ifdef __cplusplus
}
#endif

#endif
