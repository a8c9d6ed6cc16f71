/* Matrix products, with CBLAS's arguments after the context.
 *
 * With beta == 0 the output is never read. With alpha == 0 or k == 0 the inputs are not, and may be NULL; so
 * may any empty array. Elements between the columns or rows of a matrix are never written. Arrays may be in
 * host or device memory in any mix, and need only the alignment of their elements. A call with only device
 * arrays is queued on the context's stream; any other returns when done.
 *
 * An output must share no element with an input, though they may be blocks of one matrix. An overlap is refused
 * if their columns lie equally far apart, or if one begins at an element of the other. Of SYRK's C only the
 * first element is checked, of a strided batch only the first item, and of a batch with pointers nothing.
 *
 * A transpose or a triangle is one of the enums below. The letters of optgpu/linalg.h are refused. */
#ifndef OPTGPU_BLAS_H
#define OPTGPU_BLAS_H

#include "optgpu/context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum optgpu_layout { OPTGPU_ROW_MAJOR = 101, OPTGPU_COL_MAJOR = 102 } optgpu_layout;
typedef enum optgpu_triangle { OPTGPU_UPPER = 121, OPTGPU_LOWER = 122 } optgpu_triangle;

typedef enum optgpu_transpose {
    OPTGPU_NO_TRANS = 111,
    OPTGPU_TRANS = 112,
    OPTGPU_CONJ_TRANS = 113 /* the same as OPTGPU_TRANS, since all types are real */
} optgpu_transpose;

/* C = alpha op(A) op(B) + beta C, where op(A) is m x k and op(B) is k x n. sgemm never uses tf32. */
optgpu_status optgpu_dgemm(optgpu_context *ctx, optgpu_layout layout, optgpu_transpose transa,
                           optgpu_transpose transb, int64_t m, int64_t n, int64_t k, double alpha,
                           const double *a, int64_t lda, const double *b, int64_t ldb, double beta, double *c,
                           int64_t ldc);
optgpu_status optgpu_sgemm(optgpu_context *ctx, optgpu_layout layout, optgpu_transpose transa,
                           optgpu_transpose transb, int64_t m, int64_t n, int64_t k, float alpha,
                           const float *a, int64_t lda, const float *b, int64_t ldb, float beta, float *c,
                           int64_t ldc);

/* The same for A and B of type `input` and C of type `output`:
 *
 *   input         output           sums in at least
 *   F64           F64              fp64
 *   F32, TF32     F32              fp32
 *   F16           F32 or F16       fp32
 *   BF16          F32 or BF16      fp32
 *   I8            I32              int32, exact if the sums and results fit
 *
 * alpha and beta are first rounded to the type of the sums; for I8 they must be int32 values. With a 16-bit C
 * and beta == 1, CUDA may round the product to that type before adding it. */
optgpu_status optgpu_gemm(optgpu_context *ctx, optgpu_type input, optgpu_type output, optgpu_layout layout,
                          optgpu_transpose transa, optgpu_transpose transb, int64_t m, int64_t n, int64_t k,
                          double alpha, const void *a, int64_t lda, const void *b, int64_t ldb, double beta,
                          void *c, int64_t ldc);

/* y = alpha op(A) x + beta y, where A is m x n. A negative increment runs backwards through its array. As in
 * BLAS, y is left alone if m or n is 0. */
optgpu_status optgpu_dgemv(optgpu_context *ctx, optgpu_layout layout, optgpu_transpose trans, int64_t m,
                           int64_t n, double alpha, const double *a, int64_t lda, const double *x, int64_t incx,
                           double beta, double *y, int64_t incy);
optgpu_status optgpu_sgemv(optgpu_context *ctx, optgpu_layout layout, optgpu_transpose trans, int64_t m,
                           int64_t n, float alpha, const float *a, int64_t lda, const float *x, int64_t incx,
                           float beta, float *y, int64_t incy);

/* One triangle of C = alpha op(A) op(A)' + beta C, where op(A) is n x k. The other is never touched. */
optgpu_status optgpu_dsyrk(optgpu_context *ctx, optgpu_layout layout, optgpu_triangle uplo,
                           optgpu_transpose trans, int64_t n, int64_t k, double alpha, const double *a,
                           int64_t lda, double beta, double *c, int64_t ldc);
optgpu_status optgpu_ssyrk(optgpu_context *ctx, optgpu_layout layout, optgpu_triangle uplo,
                           optgpu_transpose trans, int64_t n, int64_t k, float alpha, const float *a,
                           int64_t lda, float beta, float *c, int64_t ldc);

/* `count` products of one shape. A stride is the distance in elements from one item's matrix to the next, and
 * is not negative; 0 shares an input among all items. Strides at which the outputs overlap are refused. */
optgpu_status optgpu_gemm_strided_batched(optgpu_context *ctx, optgpu_type input, optgpu_type output,
                                          optgpu_layout layout, optgpu_transpose transa,
                                          optgpu_transpose transb, int64_t m, int64_t n, int64_t k,
                                          double alpha, const void *a, int64_t lda, int64_t stride_a,
                                          const void *b, int64_t ldb, int64_t stride_b, double beta, void *c,
                                          int64_t ldc, int64_t stride_c, int64_t count);

/* Likewise, with a pointer to each matrix. The outputs must not overlap each other. The pointers are checked
 * first, so the call waits for earlier work; a bad item is refused by index before any output changes. */
optgpu_status optgpu_gemm_batched(optgpu_context *ctx, optgpu_type input, optgpu_type output,
                                  optgpu_layout layout, optgpu_transpose transa, optgpu_transpose transb,
                                  int64_t m, int64_t n, int64_t k, double alpha, const void *const *a,
                                  int64_t lda, const void *const *b, int64_t ldb, double beta, void *const *c,
                                  int64_t ldc, int64_t count);

/* Likewise, but every item also has its own sizes, scalars and leading dimensions. */
optgpu_status optgpu_gemm_variable_batched(optgpu_context *ctx, optgpu_type input, optgpu_type output,
                                           optgpu_layout layout, optgpu_transpose transa,
                                           optgpu_transpose transb, const int64_t *m, const int64_t *n,
                                           const int64_t *k, const double *alpha, const void *const *a,
                                           const int64_t *lda, const void *const *b, const int64_t *ldb,
                                           const double *beta, void *const *c, const int64_t *ldc,
                                           int64_t count);

#ifdef __cplusplus
}
#endif

#endif
