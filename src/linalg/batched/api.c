/* The public calls: each checks its sizes and letters, and says how its arrays lie. */
#include "optgpu/linalg_batched.h"

#include "core/error.h"
#include "gemm/check.h"
#include "linalg/arguments.h"
#include "linalg/batched/batch.h"

_Static_assert((int)OPTGPU_ITEM_INVALID_DATA == INFO_INVALID &&
                   (int)OPTGPU_ITEM_NOT_CONVERGED == INFO_UNSETTLED &&
                   (int)OPTGPU_ITEM_OVERFLOW == INFO_OVERFLOW,
               "the kernels report the public statuses");

enum { USUAL_SWEEPS = 100, MOST_SWEEPS = 1000 };

#define MATRICES (1 << ITEM_A | 1 << ITEM_B | 1 << ITEM_U)

static optgpu_status check_size(const char *name, int64_t rows, int64_t columns) {
    if (smaller(rows, columns) > LONGEST_SHORT_SIDE || rows * columns > MOST_ITEM_ELEMENTS)
        return FAIL(OPTGPU_UNSUPPORTED,
                    "an item of %s is %" PRId64 " x %" PRId64 ", but a batch takes at most %d elements and a "
                    "shorter side of %d; call the routine for one matrix on each item",
                    name, rows, columns, MOST_ITEM_ELEMENTS, LONGEST_SHORT_SIDE);
    return OPTGPU_OK;
}

static optgpu_status start(matrix_batch *batch, const optgpu_context *ctx, int routine, optgpu_type type,
                           optgpu_layout layout, int64_t m, int64_t n, operand a, int32_t *info,
                           int64_t count) {
    REQUIRE_POINTER(ctx);
    if (type != OPTGPU_F64 && type != OPTGPU_F32)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "type is %s, but must be OPTGPU_F64 or OPTGPU_F32",
                    type_name(type));
    TRY(optgpu_check_layout(layout));
    REQUIRE_SIDE(n);
    REQUIRE_SIDE(m);
    REQUIRE_NOT_NEGATIVE(count);
    TRY(check_size("a", m, n));
    *batch = (matrix_batch){.type = type,
                            .shape = {.routine = routine,
                                      .m = (int)m,
                                      .n = (int)n,
                                      .transposed = layout == OPTGPU_ROW_MAJOR ? MATRICES : 0},
                            .count = count,
                            .arrays = {[ITEM_A] = a, [ITEM_INFO] = vector_operand("info", info, 1, 1)}};
    return OPTGPU_OK;
}

static optgpu_status add_right_sides(matrix_batch *batch, int64_t nrhs, operand b) {
    REQUIRE_SIDE(nrhs);
    TRY(check_size("b", batch->shape.n, nrhs));
    batch->shape.k = (int)nrhs;
    batch->arrays[ITEM_B] = b;
    return OPTGPU_OK;
}

static optgpu_status choose_triangle(matrix_batch *batch, char uplo) {
    REQUIRE_LETTER(uplo, "LU");
    batch->shape.transposed ^= (uplo == 'U') << ITEM_A;
    return OPTGPU_OK;
}

optgpu_status optgpu_getrf_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           int64_t n, void *a, int64_t lda, int64_t stride_a, int64_t *ipiv,
                                           int64_t stride_ipiv, int32_t *info, int64_t count) {
    matrix_batch batch;
    TRY(start(&batch, ctx, GETRF, type, layout, n, n, matrix_operand("a", a, lda, stride_a), info, count));
    batch.arrays[ITEM_VECTOR] = vector_operand("ipiv", ipiv, 1, stride_ipiv);
    return optgpu_run_batch(ctx, &batch);
}

optgpu_status optgpu_getrs_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           char trans, int64_t n, int64_t nrhs, const void *a, int64_t lda,
                                           int64_t stride_a, const int64_t *ipiv, int64_t stride_ipiv, void *b,
                                           int64_t ldb, int64_t stride_b, int32_t *info, int64_t count) {
    matrix_batch batch;
    TRY(start(&batch, ctx, GETRS, type, layout, n, n, matrix_operand("a", a, lda, stride_a), info, count));
    REQUIRE_LETTER(trans, "NTC");
    TRY(add_right_sides(&batch, nrhs, matrix_operand("b", b, ldb, stride_b)));
    batch.arrays[ITEM_VECTOR] = vector_operand("ipiv", ipiv, 1, stride_ipiv);
    batch.shape.is_adjoint = trans != 'N';
    batch.shape.transposed ^= batch.shape.is_adjoint << ITEM_A;
    return optgpu_run_batch(ctx, &batch);
}

optgpu_status optgpu_potrf_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           char uplo, int64_t n, void *a, int64_t lda, int64_t stride_a,
                                           int32_t *info, int64_t count) {
    matrix_batch batch;
    TRY(start(&batch, ctx, POTRF, type, layout, n, n, matrix_operand("a", a, lda, stride_a), info, count));
    TRY(choose_triangle(&batch, uplo));
    return optgpu_run_batch(ctx, &batch);
}

optgpu_status optgpu_potrs_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           char uplo, int64_t n, int64_t nrhs, const void *a, int64_t lda,
                                           int64_t stride_a, void *b, int64_t ldb, int64_t stride_b,
                                           int32_t *info, int64_t count) {
    matrix_batch batch;
    TRY(start(&batch, ctx, POTRS, type, layout, n, n, matrix_operand("a", a, lda, stride_a), info, count));
    TRY(choose_triangle(&batch, uplo));
    TRY(add_right_sides(&batch, nrhs, matrix_operand("b", b, ldb, stride_b)));
    return optgpu_run_batch(ctx, &batch);
}

optgpu_status optgpu_geqrf_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           int64_t m, int64_t n, void *a, int64_t lda, int64_t stride_a,
                                           void *tau, int64_t stride_tau, int32_t *info, int64_t count) {
    matrix_batch batch;
    TRY(start(&batch, ctx, GEQRF, type, layout, m, n, matrix_operand("a", a, lda, stride_a), info, count));
    batch.arrays[ITEM_VECTOR] = vector_operand("tau", tau, 1, stride_tau);
    return optgpu_run_batch(ctx, &batch);
}

optgpu_status optgpu_orgqr_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                           int64_t m, int64_t n, int64_t k, void *a, int64_t lda,
                                           int64_t stride_a, const void *tau, int64_t stride_tau, int32_t *info,
                                           int64_t count) {
    matrix_batch batch;
    TRY(start(&batch, ctx, ORGQR, type, layout, m, n, matrix_operand("a", a, lda, stride_a), info, count));
    if (m < n || n < k || k < 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "m, n and k are %" PRId64 ", %" PRId64 " and %" PRId64 ", but m >= n >= k >= 0 must hold",
                    m, n, k);
    batch.shape.k = (int)k;
    batch.arrays[ITEM_VECTOR] = vector_operand("tau", tau, 1, stride_tau);
    return optgpu_run_batch(ctx, &batch);
}

optgpu_status optgpu_gesvdj_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                            char jobz, int64_t m, int64_t n, const void *a, int64_t lda,
                                            int64_t stride_a, void *s, int64_t stride_s, void *u, int64_t ldu,
                                            int64_t stride_u, void *vt, int64_t ldvt, int64_t stride_vt,
                                            double tolerance, int64_t max_sweeps, int32_t *info,
                                            int64_t count) {
    matrix_batch batch;
    TRY(start(&batch, ctx, GESVDJ, type, layout, m, n, matrix_operand("a", a, lda, stride_a), info, count));
    REQUIRE_LETTER(jobz, "VN");
    REQUIRE_NOT_NEGATIVE(max_sweeps);
    if (!(tolerance >= 0 && tolerance < 1))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "tolerance is %g, but must be at least 0 and below 1", tolerance);
    batch.tolerance = tolerance;
    batch.max_sweeps = max_sweeps == 0 ? USUAL_SWEEPS : (int)smaller(max_sweeps, MOST_SWEEPS);
    batch.arrays[ITEM_VECTOR] = vector_operand("s", s, 1, stride_s);
    /* A wide matrix is decomposed as its transpose, whose left vectors are its right ones. */
    const bool is_wide = m < n;
    batch.shape.m = (int)larger(m, n);
    batch.shape.n = (int)smaller(m, n);
    batch.shape.transposed ^= is_wide ? 1 << ITEM_A | 1 << ITEM_U : 1 << ITEM_B;
    if (jobz == 'V') {
        batch.shape.k = batch.shape.n;
        batch.arrays[is_wide ? ITEM_B : ITEM_U] = matrix_operand("u", u, ldu, stride_u);
        batch.arrays[is_wide ? ITEM_U : ITEM_B] = matrix_operand("vt", vt, ldvt, stride_vt);
    }
    return optgpu_run_batch(ctx, &batch);
}
