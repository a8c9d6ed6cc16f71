/* Factorizations of many small matrices of one shape. Formats and letters are those of linalg.h.
 *
 * `type` is OPTGPU_F64 or OPTGPU_F32. A stride is the distance in elements from one item's array to the next;
 * 0 shares an input among all items, and a stride at which an output's items overlap is refused. An output must
 * not overlap another array, which is not checked. Any array may be in host or device memory. A call with only
 * device arrays is queued on the context's stream; any other returns when done.
 *
 * The status of a call is about its arguments and the device. Each item's outcome goes to `info`: 0, a pivot
 * counted from 1 as in LAPACK, or an optgpu_item_status. One item never affects another.
 *
 * A matrix has at most 2^22 elements and a shorter side of at most 1024; a larger one is OPTGPU_UNSUPPORTED. */
#ifndef OPTGPU_LINALG_BATCHED_H
#define OPTGPU_LINALG_BATCHED_H

#include "optgpu/blas.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum optgpu_item_status {
    OPTGPU_ITEM_OK = 0,
    OPTGPU_ITEM_INVALID_DATA = -1,  /* NaN, infinity or an ipiv outside 1..n; its outputs are unchanged. */
    OPTGPU_ITEM_NOT_CONVERGED = -2, /* Its outputs are those of the last sweep. */
    OPTGPU_ITEM_OVERFLOW = -3       /* A value grew too large for the type; its outputs are unchanged. */
} optgpu_item_status;

/* LU with partial pivoting. info > 0 is the first pivot that is exactly 0; the factors are still complete. */
optgpu_status optgpu_getrf_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           int64_t n, void *a, int64_t lda, int64_t stride_a, int64_t *ipiv,
                                           int64_t stride_ipiv, int32_t *info, int64_t count);

/* Solves from getrf's results; X replaces B. info > 0 is the first pivot that is 0, and then b is unchanged. */
optgpu_status optgpu_getrs_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           char trans, int64_t n, int64_t nrhs, const void *a, int64_t lda,
                                           int64_t stride_a, const int64_t *ipiv, int64_t stride_ipiv, void *b,
                                           int64_t ldb, int64_t stride_b, int32_t *info, int64_t count);

/* Cholesky's factor. info > 0 is the first pivot that is not positive, and then a is unchanged. */
optgpu_status optgpu_potrf_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           char uplo, int64_t n, void *a, int64_t lda, int64_t stride_a,
                                           int32_t *info, int64_t count);

/* Solves from that factor; X replaces B. info > 0 is the first 0 on the diagonal, and then b is unchanged. */
optgpu_status optgpu_potrs_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           char uplo, int64_t n, int64_t nrhs, const void *a, int64_t lda,
                                           int64_t stride_a, void *b, int64_t ldb, int64_t stride_b,
                                           int32_t *info, int64_t count);

/* A = Q R: R on and above the diagonal, and Q as min(m, n) reflectors below it and in tau. */
optgpu_status optgpu_geqrf_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           int64_t m, int64_t n, void *a, int64_t lda, int64_t stride_a,
                                           void *tau, int64_t stride_tau, int32_t *info, int64_t count);

/* Replaces k such reflectors by the first n columns of their product, m >= n >= k. */
optgpu_status optgpu_orgqr_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           int64_t m, int64_t n, int64_t k, void *a, int64_t lda,
                                           int64_t stride_a, const void *tau, int64_t stride_tau, int32_t *info,
                                           int64_t count);

/* The thin SVD by one-sided Jacobi rotations, with s descending; a is unchanged. jobz is 'V' for U (m x
 * min(m, n)) and V' (min(m, n) x n), which are orthonormal whatever the rank, or 'N'. An item has converged
 * when the cosine of every pair of columns is within `tolerance`. A tolerance or max_sweeps of 0 is the
 * default, which gives full precision; a smaller tolerance, or more than 1000 sweeps, has no further effect. */
optgpu_status optgpu_gesvdj_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                            char jobz, int64_t m, int64_t n, const void *a, int64_t lda,
                                            int64_t stride_a, void *s, int64_t stride_s, void *u, int64_t ldu,
                                            int64_t stride_u, void *vt, int64_t ldvt, int64_t stride_vt,
                                            double tolerance, int64_t max_sweeps, int32_t *info, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
