#include "gemm/gpu/route.h"

#include "core/error.h"
#include "gemm/cuda/cublas.h"
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"
#include "gemm/gpu/vendor.h"

/* This keeps the groups of any launch below 2^31. */
#define MOST_ITEMS ((int64_t)1 << 26)

/* Only this many items repay compiling a kernel for them. */
enum { FEWEST_SMALL_ITEMS = 2048 };

/* The limits here are where each kernel is overtaken on an H100. This one is bound by local memory once it has
 * more multiplications to an element than a square product of that side. */
static bool suits_small_kernel(const gpu_session *gpu, const product *p) {
    if (p->count < FEWEST_SMALL_ITEMS || !optgpu_fits_small_kernel(&gpu->description, p))
        return false;
    const int64_t side = divide_up(3 * p->m * p->n * p->k, p->m * p->k + p->k * p->n + p->m * p->n);
    if (side <= 24)
        return true;
    const bool has_gaps = p->operands[OPERAND_C].is_table || p->operands[OPERAND_C].ld != p->m;
    return side <= (p->input == OPTGPU_F32 ? 48 : 32) &&
           !((p->input == OPTGPU_F64 || has_gaps) && optgpu_cublas_is_available(gpu));
}

/* cuBLAS is slow just above its tile of 32, and in fp64 also with odd sides. */
static bool suits_tensor_tiles(const gpu_session *gpu, const product *p) {
    const int64_t longest = larger(larger(p->m, p->n), p->k);
    if (p->count < FEWEST_SMALL_ITEMS || longest <= 32 || smaller(p->m, p->n) <= 16 ||
        !optgpu_has_tensor_tiles(&gpu->description, p->input))
        return false;
    return p->input == OPTGPU_F64 ? longest < ((p->m | p->n | p->k) % 2 ? 50 : 38)
                                  : p->input == OPTGPU_F32 && longest <= LISTED_SIDE;
}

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
    if (p->n > 0 && p->n <= WIDEST_GRAM)
        return optgpu_queue_gram(gpu, p);
    product square = *p;
    square.operands[OPERAND_B] = square.operands[OPERAND_GRADIENT] = square.operands[OPERAND_COST] =
        (operand){0};
    /* This needs the most scratch, so it goes first: if it fails, nothing has been added to. */
    if (p->n > 0)
        TRY(queue_matrix_product(gpu, &square));
    TRY(queue_residual_product(gpu, p, OPERAND_GRADIENT));
    return queue_residual_product(gpu, p, OPERAND_COST);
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
        return optgpu_queue_finish(gpu, p, NULL, 0);
    if (p->is_symmetric)
        return queue_symmetric(gpu, p);
    if (suits_small_kernel(gpu, p))
        return optgpu_queue_small(gpu, p);
    if (p->m == 1)
        return optgpu_queue_vector(gpu, p);
    if (p->n == 1)
        return queue_column(gpu, p);
    return suits_tensor_tiles(gpu, p) ? optgpu_queue_tensor_tiles(gpu, p) : queue_matrix_product(gpu, p);
}

bool optgpu_is_general_product(const gpu_session *gpu, const product *p) {
    return p->count > 0 && p->m > 1 && p->n > 1 && p->k > 0 && !suits_small_kernel(gpu, p) &&
           !suits_tensor_tiles(gpu, p);
}

optgpu_status optgpu_queue_product(gpu_session *gpu, const product *p) {
    /* Equal parts all take the same route. */
    const int64_t each = divide_up(p->count, divide_up(p->count, MOST_ITEMS));
    for (int64_t first = 0; first < p->count; first += each) {
        const product part = optgpu_product_slice(p, AXIS_ITEMS, first, smaller(each, p->count - first));
        TRY(queue_items(gpu, &part));
    }
    return OPTGPU_OK;
}
