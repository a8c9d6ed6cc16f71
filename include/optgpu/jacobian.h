/* The products that least squares needs of an m x n Jacobian J and its m residuals r.
 *
 * J and r have the given type: OPTGPU_F64, _F32, _TF32, _F16 or _BF16. The results are doubles for OPTGPU_F64
 * and floats otherwise. Each adds beta times its old value, so beta == 1 accumulates over blocks of rows, and
 * with beta == 0 it is never read. With m == 0 the sums are zero; with n == 0 a cost is still written. The
 * rules of optgpu/blas.h hold. */
#ifndef OPTGPU_JACOBIAN_H
#define OPTGPU_JACOBIAN_H

#include "optgpu/blas.h"

#ifdef __cplusplus
extern "C" {
#endif

/* gradient = J'r / loss_scale + beta gradient, of n elements. loss_scale is 1 if there is none. The sum is
 * multiplied by its reciprocal, which must be a positive normal number of the results' type. */
optgpu_status optgpu_gradient(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, int64_t m, int64_t n,
                              const void *j, int64_t ldj, const void *r, double loss_scale, double beta,
                              void *gradient);

/* jtj = J'J, n x n with both triangles, whose sums are equal to the bit; gradient = J'r; and cost = r'r, one
 * number. gradient and cost may be NULL; so may r if both are. A narrow J is read only once. */
optgpu_status optgpu_normal_equations(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, int64_t m,
                                      int64_t n, const void *j, int64_t ldj, const void *r, double beta,
                                      void *jtj, int64_t ldjtj, void *gradient, void *cost);

/* optgpu_gradient for `count` Jacobians, with strides as in optgpu_gemm_strided_batched. */
optgpu_status optgpu_gradient_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                              int64_t m, int64_t n, const void *j, int64_t ldj,
                                              int64_t stride_j, const void *r, int64_t stride_r,
                                              double loss_scale, double beta, void *gradient,
                                              int64_t stride_gradient, int64_t count);

/* optgpu_normal_equations likewise. The costs are contiguous. */
optgpu_status optgpu_normal_equations_strided_batched(optgpu_context *ctx, optgpu_type type,
                                                      optgpu_layout layout, int64_t m, int64_t n, const void *j,
                                                      int64_t ldj, int64_t stride_j, const void *r,
                                                      int64_t stride_r, double beta, void *jtj, int64_t ldjtj,
                                                      int64_t stride_jtj, void *gradient,
                                                      int64_t stride_gradient, void *cost, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
