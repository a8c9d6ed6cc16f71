/* The calls that take a dense matrix: pruning, checking and compressing. */
#include "core/error.h"
#include "gemm/check.h"
#include "gemm/composed/call.h"
#include "gemm/sparse/kernel/sift_span.h"
#include "gemm/sparse/matrix.h"
#include "gpu/context.h"

#include <stdlib.h>

enum { NONE_FOUND = INT32_MAX };

typedef struct {
    optgpu_sparse *matrix; /* has memory only once it is compressed */
    int task;
    bool by_rows;
    int64_t lda; /* the caller's */
} sifting;

static sift_span_arguments sift_arguments(const composed_call *call, int task, int64_t first_row, int64_t m) {
    const sifting *work = call->details;
    const call_array *a = &call->arrays[0];
    const int64_t row_step = work->by_rows ? a->at.ld : 1;
    const sparse_layout layout =
        lay_out_sparse(integer_address(work->matrix->memory), m, work->matrix->k, a->element_bytes);
    return (sift_span_arguments){.count =
                                     layout.row_tiles * layout.depth_tiles * (TILE_ROWS * TILE_DEPTH / SPAN),
                                 .task = task,
                                 .a = integer_address(a->at.base + first_row * row_step * a->element_bytes),
                                 .m = m,
                                 .k = work->matrix->k,
                                 .row_step = row_step,
                                 .column_step = work->by_rows ? 1 : a->at.ld,
                                 .layout = layout};
}

static optgpu_status find_first(optgpu_context *ctx, gpu_session *gpu, sift_span_arguments args, int *first) {
    void *found = NULL;
    TRY(optgpu_take_workspace(gpu, sizeof *first, &found));
    args.found = integer_address(found);
    *first = NONE_FOUND;
    optgpu_status status = optgpu_copy(ctx, found, first, sizeof *first);
    if (status == OPTGPU_OK)
        status = run_sift_span(gpu, args);
    if (status == OPTGPU_OK)
        status = optgpu_copy(ctx, first, found, sizeof *first);
    optgpu_return_workspace(gpu, found);
    return status;
}

static optgpu_status check_pattern(gpu_session *gpu, const composed_call *call) {
    const sifting *work = call->details;
    const optgpu_sparse *matrix = work->matrix;
    int row = 0, column = 0;
    TRY(find_first(matrix->ctx, gpu, sift_arguments(call, SIFT_FIND_ROW, 0, matrix->m), &row));
    if (row == NONE_FOUND)
        return OPTGPU_OK;
    TRY(find_first(matrix->ctx, gpu, sift_arguments(call, SIFT_FIND_COLUMN, row, 1), &column));
    return FAIL_AT(OPTGPU_INVALID_DATA, work->by_rows ? row * work->lda + column : row + column * work->lda,
                   "a is not 2:4 sparse: row %d has more than two nonzero elements in columns %d to %d", row,
                   column, (int)smaller((int64_t)column + GROUP, matrix->k) - 1);
}

static optgpu_status sift(gpu_session *gpu, const composed_call *call) {
    const sifting *work = call->details;
    if (work->task != SIFT_PRUNE)
        TRY(check_pattern(gpu, call));
    if (work->task == SIFT_FIND_ROW)
        return OPTGPU_OK;
    if (work->task == SIFT_COMPRESS)
        TRY(optgpu_sparse_place(work->matrix, gpu));
    TRY(run_sift_span(gpu, sift_arguments(call, work->task, 0, work->matrix->m)));
    /* The caller may free the dense matrix next. */
    return gpu && work->task == SIFT_COMPRESS ? optgpu_session_wait(gpu) : OPTGPU_OK;
}

static optgpu_status run(optgpu_sparse *matrix, int task, optgpu_layout layout, const void *a, int64_t lda) {
    const optgpu_context *ctx = matrix->ctx;
    const int64_t m = matrix->m, k = matrix->k;
    REQUIRE_POINTER(ctx);
    if (!is_sparse_type(matrix->type))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "type is %s, but must be OPTGPU_F32, _F16, _BF16 or _I8",
                    type_name(matrix->type));
    TRY(optgpu_check_layout(layout));
    REQUIRE_NOT_NEGATIVE(m);
    REQUIRE_NOT_NEGATIVE(k);
    if (larger(m, k) > INT32_MAX)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %" PRId64 ", but must be below 2^31", m > k ? "m" : "k",
                    larger(m, k));
    const sifting work = {matrix, task, layout == OPTGPU_ROW_MAJOR, lda};
    const call_array dense = {.at = matrix_operand("a", a, lda, 0),
                              .shape = work.by_rows ? (matrix_shape){k, m} : (matrix_shape){m, k},
                              .element_bytes = type_bytes(matrix->type),
                              .is_read = true,
                              .is_written = task == SIFT_PRUNE};
    if (m == 0 || k == 0)
        return optgpu_check_spacing(&dense.at, dense.shape);
    return optgpu_run_composed(
        matrix->ctx, &(composed_call){.arrays = {dense}, .items = 1, .compute = sift, .details = &work});
}

optgpu_status optgpu_sparse_prune(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, int64_t m,
                                  int64_t k, void *a, int64_t lda) {
    return run(&(optgpu_sparse){.ctx = ctx, .type = type, .m = m, .k = k}, SIFT_PRUNE, layout, a, lda);
}

optgpu_status optgpu_sparse_check(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, int64_t m,
                                  int64_t k, const void *a, int64_t lda) {
    return run(&(optgpu_sparse){.ctx = ctx, .type = type, .m = m, .k = k}, SIFT_FIND_ROW, layout, a, lda);
}

optgpu_status optgpu_sparse_compress(optgpu_sparse **sparse, optgpu_context *ctx, optgpu_type type,
                                     optgpu_layout layout, int64_t m, int64_t k, const void *a, int64_t lda) {
    REQUIRE_POINTER(sparse);
    *sparse = NULL;
    REQUIRE_POINTER(ctx);
    optgpu_sparse *made = malloc(sizeof *made);
    if (!made)
        return FAIL_NO_MEMORY("a sparse matrix");
    *made = (optgpu_sparse){.ctx = optgpu_context_retain(ctx), .type = type, .m = m, .k = k};
    const optgpu_status status = run(made, SIFT_COMPRESS, layout, a, lda);
    if (status == OPTGPU_OK)
        *sparse = made;
    else
        optgpu_sparse_destroy(made);
    return status;
}
