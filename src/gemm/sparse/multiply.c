/* The product of a compressed matrix: its checks, and the CPU's way of computing it. */
#include "core/error.h"
#include "gemm/check.h"
#include "gemm/composed/call.h"
#include "gemm/composed/kernel/each.h"
#include "gemm/sparse/gpu.h"
#include "gemm/sparse/matrix.h"

#include <string.h>

#define CPU_WORKSPACE (16 * MIB)

/* The compressed matrix is the product's B if the caller's layout is row-major, and else its A. */
typedef struct {
    optgpu_sparse *sparse;
    product stored;
    bool by_rows;
} sparse_product;

static void expand_row(const sparse_layout *layout, int64_t row, char *dense) {
    const int64_t bytes = layout->element_bytes;
    memset(dense, 0, (size_t)(layout->depth_tiles * TILE_DEPTH * bytes));
    for (int64_t span = 0; span < layout->depth_tiles * (TILE_DEPTH / SPAN); span++) {
        const unsigned places = load_bits(places_address(layout, row, span), 2, 0);
        for (int kept = 0; kept < KEPT_OF_SPAN; kept++)
            store_bits(integer_address(dense), bytes, span * SPAN + column_in_span(places, kept),
                       load_bits(value_address(layout, row, span * KEPT_OF_SPAN + kept), bytes, 0));
    }
}

/* Blocks of rows are made dense again, for OpenBLAS. */
static optgpu_status multiply_on_cpu(const sparse_product *work) {
    const sparse_layout layout = layout_of(work->sparse);
    const int64_t m = work->sparse->m, ld = layout.depth_tiles * TILE_DEPTH,
                  row_bytes = ld * layout.element_bytes;
    const int64_t each = clamped(CPU_WORKSPACE / row_bytes, 1, m);
    void *dense = NULL;
    optgpu_status status = optgpu_take_workspace(NULL, each * row_bytes, &dense);
    for (int64_t first = 0; first < m && status == OPTGPU_OK; first += each) {
        const int64_t rows = smaller(each, m - first);
#pragma omp parallel for if (rows * ld >= SPAN * FEWEST_INDICES_FOR_THREADS)
        for (int64_t row = 0; row < rows; row++)
            expand_row(&layout, first + row, (char *)dense + row * row_bytes);
        product block = optgpu_product_slice(&work->stored, work->by_rows ? AXIS_N : AXIS_M, first, rows);
        block.operands[work->by_rows ? OPERAND_B : OPERAND_A] = matrix_operand("a", dense, ld, 0);
        status = optgpu_multiply_placed(NULL, block);
    }
    optgpu_return_workspace(NULL, dense);
    return status;
}

static optgpu_status multiply(gpu_session *gpu, const composed_call *call) {
    sparse_product work = *(const sparse_product *)call->details;
    product *p = &work.stored;
    for (int which = 0; which <= OPERAND_C; which++)
        p->operands[which] = call->arrays[which].at;
    TRY(optgpu_sparse_place(work.sparse, gpu));
    if (!gpu)
        return multiply_on_cpu(&work);
    if (work.by_rows) {
        optgpu_product_transpose(p);
        p->transposes_b = !p->transposes_b;
    }
    p->operands[OPERAND_A].base = work.sparse->memory;
    return optgpu_queue_sparse(gpu, *p, work.by_rows);
}

optgpu_status optgpu_gemm_sparse(optgpu_context *ctx, optgpu_type output, optgpu_layout layout,
                                 optgpu_transpose transb, int64_t n, double alpha, optgpu_sparse *a,
                                 const void *b, int64_t ldb, double beta, void *c, int64_t ldc) {
    REQUIRE_POINTER(ctx);
    REQUIRE_POINTER(a);
    if (a->ctx != ctx)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "a was compressed by another context");
    sparse_product work = {.sparse = a, .by_rows = layout == OPTGPU_ROW_MAJOR};
    product *p = &work.stored;
    /* Expanded rows run along k in either layout. */
    TRY(optgpu_start_gemm(p, a->type, output, layout, work.by_rows ? OPTGPU_NO_TRANS : OPTGPU_TRANS, transb));
    REQUIRE_NOT_NEGATIVE(n);
    p->m = a->m, p->n = n, p->k = a->k;
    p->alpha = alpha, p->beta = beta;
    p->operands[OPERAND_A] = (operand){.ld = larger(a->k, 1)};
    p->operands[OPERAND_B] = matrix_operand("b", b, ldb, 0);
    p->operands[OPERAND_C] = matrix_operand("c", c, ldc, 0);
    composed_call call = {.suits_gpu = a->holder != NULL,
                          .kept_bytes = compressed_bytes(a),
                          .compute = multiply,
                          .details = &work};
    TRY(optgpu_compose_product(ctx, layout, p, &call));
    return call.items > 0 ? optgpu_run_composed(ctx, &call) : OPTGPU_OK;
}
