#include "gemm/cpu/widened.h"

#include "core/half.h"
#include "gemm/cpu/multiply.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIDE = 1024, BLOCK_DEPTH = 256, DEEPEST_GRAM_BLOCK = 1024, FEWEST_BLOCKS_FOR_A_THREAD = 16 };

#define WIDEN_RUN(stored, widen) \
    for (int64_t i = 0; i < length; i++) \
    to[i] = (double)widen(((const stored *)from)[i])

static void widen_run(optgpu_type type, const void *from, int64_t length, double *to) {
    if (type == OPTGPU_F64)
        memcpy(to, from, (size_t)length * sizeof *to);
    else if (type == OPTGPU_F16)
        WIDEN_RUN(uint16_t, widen_f16);
    else if (type == OPTGPU_BF16)
        WIDEN_RUN(uint16_t, widen_bf16);
    else if (type == OPTGPU_I8)
        WIDEN_RUN(int8_t, );
    else
        WIDEN_RUN(float, );
}

static void widen_input(const product *p, int which, double *to, int64_t ld) {
    const matrix_shape shape = optgpu_operand_shape(p, which);
    const operand *from = &p->operands[which];
    for (int64_t column = 0; from->base && column < shape.columns; column++)
        widen_run(p->input, from->base + column * from->ld * type_bytes(p->input), shape.rows,
                  to + column * ld);
}

/* Integers wrap around. */
void optgpu_store_result(const product *p, int which, int64_t row, int64_t column, double total) {
    const operand *output = &p->operands[which];
    if (!output->base)
        return;
    void *to = output->base + (row + column * output->ld) * type_bytes(p->output);
    if (p->output == OPTGPU_I32) {
        const uint32_t old = p->beta == 0 ? 0 : *(uint32_t *)to;
        *(uint32_t *)to =
            (uint32_t)(int64_t)p->alpha * (uint32_t)(int64_t)total + (uint32_t)(int64_t)p->beta * old;
        return;
    }
    double result = p->alpha * total, old = 0;
    if (p->beta != 0) {
        widen_run(p->output, to, 1, &old);
        result += p->beta * old;
    }
    if (p->output == OPTGPU_F64)
        *(double *)to = result;
    else if (p->output == OPTGPU_F32)
        *(float *)to = (float)result;
    else
        *(uint16_t *)to = p->output == OPTGPU_F16 ? narrow_f16((float)result) : narrow_bf16((float)result);
}

static void multiply_block(const product *p, double *sums) {
    double *a = sums + p->m * p->n, *b = a + p->m * smaller(p->k, BLOCK_DEPTH);
    memset(sums, 0, (size_t)(p->m * p->n) * sizeof *sums);
    for (int64_t k = 0; k < p->k; k += BLOCK_DEPTH) {
        const product part = optgpu_product_slice(p, AXIS_K, k, smaller(BLOCK_DEPTH, p->k - k));
        const int64_t lda = optgpu_operand_shape(&part, OPERAND_A).rows,
                      ldb = optgpu_operand_shape(&part, OPERAND_B).rows;
        widen_input(&part, OPERAND_A, a, lda);
        widen_input(&part, OPERAND_B, b, ldb);
        cblas_dgemm(CblasColMajor, p->transposes_a ? CblasTrans : CblasNoTrans,
                    p->transposes_b ? CblasTrans : CblasNoTrans, (int)p->m, (int)p->n, (int)part.k, 1, a,
                    (int)lda, b, (int)ldb, 1, sums, (int)p->m);
    }
    for (int64_t column = 0; column < p->n; column++)
        for (int64_t row = 0; row < p->m; row++)
            optgpu_store_result(p, OPERAND_C, row, column, sums[row + column * p->m]);
}

static bool multiply_blocks(const product *p) {
    const int64_t m = smaller(p->m, BLOCK_SIDE), n = smaller(p->n, BLOCK_SIDE);
    double *room = malloc((size_t)(m * n + (m + n) * smaller(p->k, BLOCK_DEPTH)) * sizeof *room);
    if (!room)
        return false;
    for (int64_t column = 0; column < p->n; column += n) {
        const product panel = optgpu_product_slice(p, AXIS_N, column, smaller(n, p->n - column));
        for (int64_t row = 0; row < p->m; row += m) {
            const product block = optgpu_product_slice(&panel, AXIS_M, row, smaller(m, p->m - row));
            multiply_block(&block, room);
        }
    }
    free(room);
    return true;
}

/* Adds the upper triangle of [J r]'[J r] over some rows to `sums`, which is followed by room for a block. */
static void add_gram_rows(const product *p, int64_t begin, int64_t end, int64_t depth, double *sums) {
    const int64_t width = p->n + 1;
    double *block = sums + width * width, residuals[DEEPEST_GRAM_BLOCK];
    for (int64_t k = begin; k < end; k += depth) {
        const product part = optgpu_product_slice(p, AXIS_K, k, smaller(depth, end - k));
        const int64_t ld = p->transposes_a ? part.k : width;
        widen_input(&part, OPERAND_A, block, ld);
        memset(residuals, 0, (size_t)part.k * sizeof *residuals);
        widen_input(&part, OPERAND_B, residuals, part.k);
        for (int64_t i = 0; i < part.k; i++)
            block[p->transposes_a ? i + p->n * ld : p->n + i * ld] = residuals[i];
        cblas_dsyrk(CblasColMajor, CblasUpper, p->transposes_a ? CblasTrans : CblasNoTrans, (int)width,
                    (int)part.k, 1, block, (int)ld, 1, sums, (int)width);
    }
}

static void store_gram(const product *p, const double *sums) {
    const int64_t width = p->n + 1;
    for (int64_t column = 0; column < p->n; column++) {
        for (int64_t row = 0; row <= column; row++) {
            if (p->part != PART_LOWER || row == column)
                optgpu_store_result(p, OPERAND_C, row, column, sums[row + column * width]);
            if (p->part != PART_UPPER && row != column)
                optgpu_store_result(p, OPERAND_C, column, row, sums[row + column * width]);
        }
        optgpu_store_result(p, OPERAND_GRADIENT, column, 0, sums[column + p->n * width]);
    }
    optgpu_store_result(p, OPERAND_COST, 0, 0, sums[width * width - 1]);
}

/* Threads share the rows of a narrow J. For a wide one, OpenBLAS's threads share each block. */
static bool multiply_gram(const product *p, bool may_use_threads) {
    const int64_t width = p->n + 1, entries = width * width;
    const bool is_narrow = p->n <= WIDEST_GRAM;
    const int64_t depth = clamped(is_narrow ? (int64_t)MOST_FOR_ONE_THREAD / entries : p->k, 1,
                                  clamped(p->k, 1, DEEPEST_GRAM_BLOCK));
    const int64_t most_shares =
        is_narrow && may_use_threads ? smaller(omp_get_max_threads(), MOST_BLAS_CALLERS) : 1;
    const int shares = (int)clamped(p->k / depth / FEWEST_BLOCKS_FOR_A_THREAD, 1, most_shares);
    const int64_t room = entries + width * depth, each = divide_up(p->k, shares);
    double *sums = calloc((size_t)(shares * room), sizeof *sums);
    if (!sums)
        return false;
    if (shares == 1) {
        add_gram_rows(p, 0, p->k, depth, sums);
    } else {
#pragma omp parallel for num_threads(shares)
        for (int share = 0; share < shares; share++)
            add_gram_rows(p, share * each, smaller((share + 1) * each, p->k), depth, sums + share * room);
    }
    for (int share = 1; share < shares; share++)
        for (int64_t entry = 0; entry < entries; entry++)
            sums[entry] += sums[share * room + entry];
    store_gram(p, sums);
    free(sums);
    return true;
}

bool optgpu_multiply_widened(const product *p, bool may_use_threads) {
    return p->is_symmetric ? multiply_gram(p, may_use_threads) : multiply_blocks(p);
}
