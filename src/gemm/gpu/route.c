#include "gemm/gpu/route.h"

#include "core/error.h"
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"
#include "gemm/gpu/vendor.h"

/* This keeps the groups of any launch below 2^31. */
#define MOST_ITEMS ((int64_t)1 << 26)

static optgpu_status queue_matrix_product(gpu_session *gpu, const product *p) {
    bool done = false;
    TRY(optgpu_queue_on_vendor_blas(gpu, p, &done));
    return done ? OPTGPU_OK : optgpu_queue_tiled(gpu, p);
}

/* The gradient is r'J, and the cost r'r. */
static optgpu_status queue_residual_product(gpu_session *gpu, const product *p, int result) {
    if (!p->operands[result].base)
        return OPTGPU_OK;
    const bool is_cost = result == OPERAND_COST;
    product row = {
        .input = p->input,
        .output = p->output,
        .m = 1,
        .n = is_cost ? 1 : p->n,
        .k = p->k,
        .count = p->count,
        .alpha = p->alpha,
        .beta = p->beta,
        .operands = {p->operands[OPERAND_B], p->operands[is_cost ? OPERAND_B : OPERAND_A], p->operands[result]},
        .transposes_b = !is_cost && !p->transposes_a};
    /* These columns become rows. */
    row.operands[OPERAND_A].ld = row.operands[OPERAND_C].ld = 1;
    return optgpu_queue_vector(gpu, &row);
}

static optgpu_status queue_symmetric(gpu_session *gpu, const product *p) {
    if (p->n > 0 && p->n <= TUNE("GRAM", WIDEST_GRAM))
        return optgpu_queue_gram(gpu, p);
    TRY(queue_residual_product(gpu, p, OPERAND_GRADIENT));
    TRY(queue_residual_product(gpu, p, OPERAND_COST));
    product square = *p;
    square.operands[OPERAND_B] = square.operands[OPERAND_GRADIENT] = square.operands[OPERAND_COST] =
        (operand){0};
    return p->n > 0 ? queue_matrix_product(gpu, &square) : OPTGPU_OK;
}

/* A column of C is also a row of C', whose elements are adjacent. */
static optgpu_status queue_column(gpu_session *gpu, const product *p) {
    product row = *p;
    optgpu_product_transpose(&row);
    row.transposes_a = !row.transposes_a;
    row.transposes_b = !row.transposes_b;
    row.operands[OPERAND_C].ld = 1;
    return optgpu_queue_vector(gpu, &row);
}

static optgpu_status queue_items(gpu_session *gpu, const product *p) {
    if (p->k == 0)
        return optgpu_queue_finish(gpu, p, NULL, 0, 0);
    if (p->is_symmetric)
        return queue_symmetric(gpu, p);
    if (TUNE("WARP", 0))
        return optgpu_queue_warp_tiles(gpu, p);
    if (optgpu_suits_small_kernel(gpu, p))
        return optgpu_queue_small(gpu, p);
    if (p->m == 1)
        return optgpu_queue_vector(gpu, p);
    return p->n == 1 ? queue_column(gpu, p) : queue_matrix_product(gpu, p);
}

bool optgpu_is_general_product(const gpu_session *gpu, const product *p) {
    return p->count > 0 && p->m > 1 && p->n > 1 && p->k > 0 && !optgpu_suits_small_kernel(gpu, p);
}

optgpu_status optgpu_queue_product(gpu_session *gpu, const product *p) {
    for (int64_t first = 0; first < p->count; first += MOST_ITEMS) {
        const product part = optgpu_product_slice(p, AXIS_ITEMS, first, smaller(MOST_ITEMS, p->count - first));
        TRY(queue_items(gpu, &part));
    }
    return OPTGPU_OK;
}
