/* GEMM, GEMV and SYRK as products. */
#include "core/error.h"
#include "gemm/check.h"
#include "gemm/run.h"

static optgpu_status run_in_layout(optgpu_context *ctx, optgpu_layout layout, product *p) {
    if (layout == OPTGPU_ROW_MAJOR)
        optgpu_product_transpose(p);
    return optgpu_run_product(ctx, p);
}

optgpu_status optgpu_gemm_strided_batched(optgpu_context *ctx, optgpu_type input, optgpu_type output,
                                          optgpu_layout layout, optgpu_transpose transa,
                                          optgpu_transpose transb, int64_t m, int64_t n, int64_t k,
                                          double alpha, const void *a, int64_t lda, int64_t stride_a,
                                          const void *b, int64_t ldb, int64_t stride_b, double beta, void *c,
                                          int64_t ldc, int64_t stride_c, int64_t count) {
    REQUIRE_POINTER(ctx);
    product p;
    TRY(optgpu_start_gemm(&p, input, output, layout, transa, transb));
    TRY(optgpu_check_sizes(m, n, k));
    REQUIRE_NOT_NEGATIVE(count);
    p.m = m, p.n = n, p.k = k, p.count = count;
    p.alpha = alpha, p.beta = beta;
    p.operands[OPERAND_A] = matrix_operand("a", a, lda, stride_a);
    p.operands[OPERAND_B] = matrix_operand("b", b, ldb, stride_b);
    p.operands[OPERAND_C] = matrix_operand("c", c, ldc, stride_c);
    return run_in_layout(ctx, layout, &p);
}

optgpu_status optgpu_gemm(optgpu_context *ctx, optgpu_type input, optgpu_type output, optgpu_layout layout,
                          optgpu_transpose transa, optgpu_transpose transb, int64_t m, int64_t n, int64_t k,
                          double alpha, const void *a, int64_t lda, const void *b, int64_t ldb, double beta,
                          void *c, int64_t ldc) {
    return optgpu_gemm_strided_batched(ctx, input, output, layout, transa, transb, m, n, k, alpha, a, lda, 0, b,
                                       ldb, 0, beta, c, ldc, 0, 1);
}

optgpu_status optgpu_dgemm(optgpu_context *ctx, optgpu_layout layout, optgpu_transpose transa,
                           optgpu_transpose transb, int64_t m, int64_t n, int64_t k, double alpha,
                           const double *a, int64_t lda, const double *b, int64_t ldb, double beta, double *c,
                           int64_t ldc) {
    return optgpu_gemm(ctx, OPTGPU_F64, OPTGPU_F64, layout, transa, transb, m, n, k, alpha, a, lda, b, ldb,
                       beta, c, ldc);
}

optgpu_status optgpu_sgemm(optgpu_context *ctx, optgpu_layout layout, optgpu_transpose transa,
                           optgpu_transpose transb, int64_t m, int64_t n, int64_t k, float alpha,
                           const float *a, int64_t lda, const float *b, int64_t ldb, float beta, float *c,
                           int64_t ldc) {
    return optgpu_gemm(ctx, OPTGPU_F32, OPTGPU_F32, layout, transa, transb, m, n, k, (double)alpha, a, lda, b,
                       ldb, (double)beta, c, ldc);
}

/* y' = x' op(A)', so that the increments are leading dimensions. */
static optgpu_status gemv(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, optgpu_transpose trans,
                          int64_t m, int64_t n, double alpha, const void *a, int64_t lda, const void *x,
                          int64_t incx, double beta, void *y, int64_t incy) {
    REQUIRE_POINTER(ctx);
    TRY(optgpu_check_layout(layout));
    TRY(optgpu_check_transpose("trans", trans));
    REQUIRE_NOT_NEGATIVE(m);
    REQUIRE_NOT_NEGATIVE(n);
    if (incx == 0 || incy == 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s must not be 0", incx == 0 ? "incx" : "incy");
    const bool is_plain = trans == OPTGPU_NO_TRANS;
    /* A vector of one element never takes a step. */
    incx = (is_plain ? n : m) > 1 ? incx : 1;
    incy = (is_plain ? m : n) > 1 ? incy : 1;
    product p = {.input = type,
                 .output = type,
                 .m = 1,
                 .n = is_plain ? m : n,
                 .k = is_plain ? n : m,
                 .count = m > 0 && n > 0,
                 .alpha = alpha,
                 .beta = beta,
                 .operands = {vector_operand("x", x, incx, 0), matrix_operand("a", a, lda, 0),
                              vector_operand("y", y, incy, 0)},
                 .transposes_b = is_plain == (layout == OPTGPU_COL_MAJOR)};
    return optgpu_run_product(ctx, &p);
}

optgpu_status optgpu_dgemv(optgpu_context *ctx, optgpu_layout layout, optgpu_transpose trans, int64_t m,
                           int64_t n, double alpha, const double *a, int64_t lda, const double *x, int64_t incx,
                           double beta, double *y, int64_t incy) {
    return gemv(ctx, OPTGPU_F64, layout, trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

optgpu_status optgpu_sgemv(optgpu_context *ctx, optgpu_layout layout, optgpu_transpose trans, int64_t m,
                           int64_t n, float alpha, const float *a, int64_t lda, const float *x, int64_t incx,
                           float beta, float *y, int64_t incy) {
    return gemv(ctx, OPTGPU_F32, layout, trans, m, n, (double)alpha, a, lda, x, incx, (double)beta, y, incy);
}

static optgpu_status syrk(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, optgpu_triangle uplo,
                          optgpu_transpose trans, int64_t n, int64_t k, double alpha, const void *a,
                          int64_t lda, double beta, void *c, int64_t ldc) {
    REQUIRE_POINTER(ctx);
    TRY(optgpu_check_layout(layout));
    TRY(optgpu_check_triangle(uplo));
    TRY(optgpu_check_transpose("trans", trans));
    REQUIRE_NOT_NEGATIVE(n);
    REQUIRE_NOT_NEGATIVE(k);
    product p = {
        .input = type,
        .output = type,
        .m = n,
        .n = n,
        .k = k,
        .count = 1,
        .alpha = alpha,
        .beta = beta,
        .operands =
            {[OPERAND_A] = matrix_operand("a", a, lda, 0), [OPERAND_C] = matrix_operand("c", c, ldc, 0)},
        .part = uplo == OPTGPU_UPPER ? PART_UPPER : PART_LOWER,
        .is_symmetric = true,
        .transposes_a = trans != OPTGPU_NO_TRANS};
    return run_in_layout(ctx, layout, &p);
}

optgpu_status optgpu_dsyrk(optgpu_context *ctx, optgpu_layout layout, optgpu_triangle uplo,
                           optgpu_transpose trans, int64_t n, int64_t k, double alpha, const double *a,
                           int64_t lda, double beta, double *c, int64_t ldc) {
    return syrk(ctx, OPTGPU_F64, layout, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);
}

optgpu_status optgpu_ssyrk(optgpu_context *ctx, optgpu_layout layout, optgpu_triangle uplo,
                           optgpu_transpose trans, int64_t n, int64_t k, float alpha, const float *a,
                           int64_t lda, float beta, float *c, int64_t ldc) {
    return syrk(ctx, OPTGPU_F32, layout, uplo, trans, n, k, (double)alpha, a, lda, (double)beta, c, ldc);
}
