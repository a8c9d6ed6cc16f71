/* Packed inputs are widened to int8 block by block, since that is the narrowest type that all matrix units
 * take at their full rate. */
#include "optgpu/packed.h"

#include "core/error.h"
#include "gemm/check.h"
#include "gemm/composed/call.h"
#include "gemm/packed/kernel/unpack.h"

enum { DEEPEST_BLOCK = 32768, MOST_BLOCK_LINES = 8192, BLOCK_LINES_UNIT = 16 };

#define GPU_WORKSPACE (128 * MIB)
#define CPU_WORKSPACE (16 * MIB)

typedef struct {
    optgpu_type input;
    product widened; /* as if the inputs were int8 */
} packed_product;

static int64_t elements_per_byte(optgpu_type input) { return input == OPTGPU_I4 ? 2 : 8; }

static optgpu_status unpack_block(gpu_session *gpu, optgpu_type input, const product *p, int which,
                                  int64_t line, int64_t lines, int64_t k, int64_t depth, char *to) {
    const matrix_view factor = which == OPERAND_A ? optgpu_left_factor(p) : optgpu_right_factor(p);
    const int64_t line_step = which == OPERAND_A ? factor.row_step : factor.column_step;
    const int64_t k_step = which == OPERAND_A ? factor.column_step : factor.row_step;
    return run_unpack(gpu, (unpack_arguments){.count = lines * divide_up(depth, UNPACKED_RUN),
                                              .from = factor.address,
                                              .first = line * line_step + k * k_step,
                                              .line_step = line_step,
                                              .k_step = k_step,
                                              .lines = lines,
                                              .depth = depth,
                                              .bits = 8 / elements_per_byte(input),
                                              .is_bipolar = input == OPTGPU_BIPOLAR,
                                              .to = integer_address(to)});
}

/* Adds one stretch of k to C. `a` and `b` have room for `lines` lines of it. */
static optgpu_status multiply_stretch(gpu_session *gpu, optgpu_type input, const product *p, int64_t k,
                                      int64_t depth, int64_t lines, char *a, char *b) {
    product block = *p;
    block.k = round_up(depth, UNPACKED_RUN);
    block.beta = k == 0 ? p->beta : 1;
    block.transposes_a = true;
    block.transposes_b = false;
    block.operands[OPERAND_A] = matrix_operand("a", a, block.k, 0);
    block.operands[OPERAND_B] = matrix_operand("b", b, block.k, 0);
    const operand *c = &p->operands[OPERAND_C];
    for (int64_t column = 0; column < p->n; column += lines) {
        block.n = smaller(lines, p->n - column);
        TRY(unpack_block(gpu, input, p, OPERAND_B, column, block.n, k, depth, b));
        for (int64_t row = 0; row < p->m; row += lines) {
            block.m = smaller(lines, p->m - row);
            if (column == 0 || p->m > lines)
                TRY(unpack_block(gpu, input, p, OPERAND_A, row, block.m, k, depth, a));
            block.operands[OPERAND_C].base = c->base + (row + column * c->ld) * type_bytes(OPTGPU_I32);
            TRY(optgpu_multiply_placed(gpu, block));
        }
    }
    return OPTGPU_OK;
}

static optgpu_status multiply(gpu_session *gpu, const composed_call *call) {
    const packed_product *packed = call->details;
    product p = packed->widened;
    for (int which = 0; which <= OPERAND_C; which++) {
        p.operands[which] = call->arrays[which].at;
        p.operands[which].ld *= which == OPERAND_C ? 1 : elements_per_byte(packed->input);
    }
    const int64_t depth = round_up(smaller(p.k, DEEPEST_BLOCK), UNPACKED_RUN);
    const int64_t units = workspace_limit(gpu, GPU_WORKSPACE, CPU_WORKSPACE) / (2 * depth * BLOCK_LINES_UNIT);
    const int64_t lines = smaller(larger(units, 1) * BLOCK_LINES_UNIT, MOST_BLOCK_LINES);
    const int64_t a_bytes = smaller(lines, p.m) * depth;
    void *room = NULL;
    optgpu_status status = optgpu_take_workspace(gpu, a_bytes + smaller(lines, p.n) * depth, &room);
    for (int64_t k = 0; k < p.k && status == OPTGPU_OK; k += depth)
        status = multiply_stretch(gpu, packed->input, &p, k, smaller(depth, p.k - k), lines, room,
                                  (char *)room + a_bytes);
    optgpu_return_workspace(gpu, room);
    return status;
}

static optgpu_status count_in_bytes(optgpu_type input, call_array *array) {
    const int64_t each = elements_per_byte(input);
    if (array->at.ld % each != 0)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "ld%s is %" PRId64 ", but for %s it must be a multiple of %" PRId64, array->at.name,
                    array->at.ld, type_name(input), each);
    array->at.ld /= each;
    array->shape.rows = divide_up(array->shape.rows, each);
    return OPTGPU_OK;
}

optgpu_status optgpu_gemm_packed(optgpu_context *ctx, optgpu_type input, optgpu_layout layout,
                                 optgpu_transpose transa, optgpu_transpose transb, int64_t m, int64_t n,
                                 int64_t k, double alpha, const void *a, int64_t lda, const void *b,
                                 int64_t ldb, double beta, int32_t *c, int64_t ldc) {
    REQUIRE_POINTER(ctx);
    if (!is_packed_type(input))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "the input type is %s, but must be OPTGPU_I4, _BIT or _BIPOLAR",
                    type_name(input));
    packed_product packed = {.input = input};
    product *p = &packed.widened;
    TRY(optgpu_start_gemm(p, OPTGPU_I8, OPTGPU_I32, layout, transa, transb));
    TRY(optgpu_check_sizes(m, n, k));
    p->m = m, p->n = n, p->k = k;
    p->alpha = alpha, p->beta = beta;
    p->operands[OPERAND_A] = matrix_operand("a", a, lda, 0);
    p->operands[OPERAND_B] = matrix_operand("b", b, ldb, 0);
    p->operands[OPERAND_C] = matrix_operand("c", c, ldc, 0);
    composed_call call = {.compute = multiply, .details = &packed};
    TRY(optgpu_compose_product(ctx, layout, p, &call));
    if (call.items == 0)
        return OPTGPU_OK;
    TRY(count_in_bytes(input, &call.arrays[OPERAND_A]));
    TRY(count_in_bytes(input, &call.arrays[OPERAND_B]));
    return optgpu_run_composed(ctx, &call);
}
