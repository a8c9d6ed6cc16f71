/* Matrices with 2:4 sparsity: in each row, each group of four columns has at most two elements that are not
 * zero. The last group may be shorter. A is m x k, with both below 2^31, and its type is OPTGPU_F32, _F16,
 * _BF16 or _I8. The rules of optgpu/blas.h hold. */
#ifndef OPTGPU_SPARSE_H
#define OPTGPU_SPARSE_H

#include "optgpu/blas.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct optgpu_sparse optgpu_sparse;

/* Keeps the two elements of the largest magnitude in each group, and sets the others to zero. Of equal ones the
 * first are kept, and a NaN counts as the largest. */
optgpu_status optgpu_sparse_prune(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, int64_t m,
                                  int64_t k, void *a, int64_t lda);

/* Returns OPTGPU_INVALID_DATA unless A is 2:4. The message then names the first group, row by row, that is too
 * full, and optgpu_last_error_index() is the place in `a` where that group begins. */
optgpu_status optgpu_sparse_check(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, int64_t m,
                                  int64_t k, const void *a, int64_t lda);

/* Checks A in the same way, and makes a compressed copy, which keeps its context alive. After a failure *sparse
 * is NULL. */
optgpu_status optgpu_sparse_compress(optgpu_sparse **sparse, optgpu_context *ctx, optgpu_type type,
                                     optgpu_layout layout, int64_t m, int64_t k, const void *a, int64_t lda);

/* Products that are still queued are not disturbed. NULL is ignored. */
void optgpu_sparse_destroy(optgpu_sparse *sparse);

/* C = alpha A op(B) + beta C, where op(B) is k x n and has A's type. The output types and scalars are those of
 * optgpu_gemm. ctx is the context that compressed A, and `layout` is that of B and C. A zero of A may or may
 * not be multiplied, which matters only if B is not finite. */
optgpu_status optgpu_gemm_sparse(optgpu_context *ctx, optgpu_type output, optgpu_layout layout,
                                 optgpu_transpose transb, int64_t n, double alpha, optgpu_sparse *a,
                                 const void *b, int64_t ldb, double beta, void *c, int64_t ldc);

#ifdef __cplusplus
}
#endif

#endif
