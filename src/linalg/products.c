#include "linalg/products.h"

#include "gemm/check.h"
#include "gemm/cpu/multiply.h"
#include "gemm/cuda/cublas.h"
#include "gemm/gpu/route.h"
#include "linalg/cpu/lapack.h"
#include "linalg/gpu/sweeps.h"

/* cuBLAS is slow with many right-hand sides for a small triangle. */
enum { COLUMNS_PER_ROW_FOR_OWN_SOLVE = 32 };

static dense beside(linalg_work *work, dense result, dense a) {
    return a.on_device == result.on_device && a.type == result.type
               ? a
               : in_form(copy_like(work, result, a), a.form);
}

static dense whole_beside(linalg_work *work, dense result, dense a) {
    return a.form == AS_WHOLE ? beside(work, result, a) : copy_like(work, result, a);
}

static void run_product(linalg_work *work, product p, dense c) {
    p.input = p.output = c.type;
    p.m = c.rows;
    p.n = c.columns;
    p.count = 1;
    p.operands[OPERAND_C] = matrix_operand("c", c.base, c.ld, 0);
    ATTEMPT(work, optgpu_check_product(&p));
    for (int which = OPERAND_A; which <= OPERAND_C; which++)
        p.operands[which].on_device = c.on_device && p.operands[which].base;
    if (!is_empty(&p))
        ATTEMPT(work, c.on_device ? optgpu_queue_product(work->gpu, &p) : optgpu_multiply_on_cpu(&p));
}

void optgpu_multiply(linalg_work *work, double alpha, dense a, dense b, double beta, dense c) {
    const dense left = whole_beside(work, c, c.by_rows ? transposed(b) : a);
    const dense right = whole_beside(work, c, c.by_rows ? transposed(a) : b);
    run_product(work,
                (product){.k = a.columns,
                          .alpha = alpha,
                          .beta = beta,
                          .operands = {matrix_operand("a", left.base, left.ld, 0),
                                       matrix_operand("b", right.base, right.ld, 0)},
                          .transposes_a = left.by_rows,
                          .transposes_b = right.by_rows},
                as_stored(c));
}

void optgpu_multiply_gram(linalg_work *work, double alpha, dense a, double beta, dense c) {
    a = whole_beside(work, c, a);
    run_product(work,
                (product){.k = a.rows,
                          .alpha = alpha,
                          .beta = beta,
                          .operands = {matrix_operand("a", a.base, a.ld, 0)},
                          .part = c.form == AS_UPPER ? PART_UPPER : PART_LOWER,
                          .is_symmetric = true,
                          .transposes_a = !a.by_rows},
                c);
}

static void solve_in_blocks(linalg_work *work, dense t, dense b) {
    const int64_t n = t.rows, widest = optgpu_widest_substitution(work->gpu);
    if (n <= widest) {
        optgpu_substitute_on_gpu(work, t, b);
        return;
    }
    const int64_t split = round_up(n / 2, widest);
    const dense top = block_of(t, 0, 0, split, split), upper_rows = rows_of(b, 0, split);
    const dense bottom = corner_of(t, split), lower_rows = rows_of(b, split, n);
    if (t.form & HAS_BELOW) {
        solve_in_blocks(work, top, upper_rows);
        optgpu_multiply(work, -1, block_of(t, split, 0, n - split, split), upper_rows, 1, lower_rows);
        solve_in_blocks(work, bottom, lower_rows);
    } else {
        solve_in_blocks(work, bottom, lower_rows);
        optgpu_multiply(work, -1, block_of(t, 0, split, split, n - split), lower_rows, 1, upper_rows);
        solve_in_blocks(work, top, upper_rows);
    }
}

static void solve_on_cublas(linalg_work *work, dense t, dense b) {
    const triangular_system system = {.type = b.type,
                                      .m = as_stored(b).rows,
                                      .n = as_stored(b).columns,
                                      .t = matrix_operand("t", t.base, t.ld, 0),
                                      .b = matrix_operand("b", b.base, b.ld, 0),
                                      .on_right = b.by_rows,
                                      .is_upper = as_stored(t).form & HAS_ABOVE,
                                      .transposes = t.by_rows != b.by_rows,
                                      .has_ones = t.form & HAS_ONES};
    ATTEMPT(work, optgpu_cublas_solve(work->gpu, &system));
}

void optgpu_solve_left(linalg_work *work, dense t, dense b) {
    if (!has_elements(b))
        return;
    t = beside(work, b, t);
    if (work->status != OPTGPU_OK)
        return;
    if (!b.on_device)
        optgpu_solve_on_cpu(t, b);
    else if (b.columns >= COLUMNS_PER_ROW_FOR_OWN_SOLVE * t.rows || !optgpu_cublas_is_available(work->gpu))
        solve_in_blocks(work, t, b);
    else
        solve_on_cublas(work, t, b);
}

void optgpu_require_pivots(linalg_work *work, dense factors) {
    const dense pivots = host_copy(work, factors.type, diagonal_of(factors));
    for (int64_t i = 0; i < pivots.rows && work->status == OPTGPU_OK; i++)
        if (value_at(pivots, i, 0) == 0)
            work->status = FAIL_AT(OPTGPU_SINGULAR, i,
                                   "the matrix is singular: pivot %" PRId64 " (counted from 0) is 0", i);
}
