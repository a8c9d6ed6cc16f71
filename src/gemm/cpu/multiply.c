#include "gemm/cpu/multiply.h"

#include "core/error.h"
#include "gemm/cpu/widened.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* Below the first a call of OpenBLAS costs more than the arithmetic, and below the second a thread does. */
#define MOST_FOR_PLAIN_LOOPS 512.0
#define LEAST_FOR_A_THREAD 20000.0

#define BASE(which) ((void *)p->operands[which].base)
#define LD(which) ((int)p->operands[which].ld)
#define TRANSPOSE(flag) ((flag) ? CblasTrans : CblasNoTrans)

/* Calls the routine of the product's precision. C converts the scalars, which are already rounded. */
#define CALL_BLAS(routine, ...) \
    (p->input == OPTGPU_F64 ? cblas_d##routine(__VA_ARGS__) : cblas_s##routine(__VA_ARGS__))

#define DEFINE_PLAIN_LOOPS(name, real) \
    static void name(const product *p) { \
        const real *a = BASE(OPERAND_A), *b = BASE(OPERAND_B), alpha = (real)p->alpha, beta = (real)p->beta; \
        real *c = BASE(OPERAND_C); \
        const matrix_view a_steps = optgpu_left_factor(p), b_steps = optgpu_right_factor(p); \
        for (int64_t j = 0; j < p->n; j++) { \
            for (int64_t i = 0; i < p->m; i++) { \
                real total = 0, *to = &c[i + j * p->operands[OPERAND_C].ld]; \
                for (int64_t k = 0; k < p->k; k++) \
                    total += a[i * a_steps.row_step + k * a_steps.column_step] * \
                             b[k * b_steps.row_step + j * b_steps.column_step]; \
                *to = beta == 0 ? alpha * total : alpha * total + beta * *to; \
            } \
        } \
    }
DEFINE_PLAIN_LOOPS(plain_loops_f64, double)
DEFINE_PLAIN_LOOPS(plain_loops_f32, float)

static bool suits_blas(const product *p) {
    int64_t largest = larger(larger(p->m, p->n), p->k);
    for (int which = 0; which <= OPERAND_C; which++) {
        const operand *checked = &p->operands[which];
        /* OpenBLAS finds the far end of a vector in int arithmetic. */
        const int64_t steps = checked->is_vector ? optgpu_operand_shape(p, which).columns : 1;
        largest = larger(largest, labs(checked->ld) > INT32_MAX / larger(steps, 1) ? INT64_MAX : 0);
    }
    return type_bytes(p->input) >= 4 && p->k > 0 && largest <= INT32_MAX &&
           (!p->is_symmetric || p->part != PART_WHOLE);
}

/* BLAS wants the lowest address of a vector. */
static void *vector_start(const product *p, int which, int64_t length) {
    return p->operands[which].base + smaller((length - 1) * p->operands[which].ld, 0) * element_bytes(p, which);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wfloat-conversion"
// NOLINTBEGIN(bugprone-narrowing-conversions)

/* Whether OpenBLAS's GEMV clears a NaN in y depends on its version, so y is cleared here. */
static void call_gemv(const product *p) {
    const matrix_shape shape = optgpu_operand_shape(p, OPERAND_B);
    const int64_t bytes = type_bytes(p->output);
    for (int64_t j = 0; p->beta == 0 && j < p->n; j++)
        memset(p->operands[OPERAND_C].base + j * p->operands[OPERAND_C].ld * bytes, 0, (size_t)bytes);
    CALL_BLAS(gemv, CblasColMajor, TRANSPOSE(!p->transposes_b), (int)shape.rows, (int)shape.columns, p->alpha,
              BASE(OPERAND_B), LD(OPERAND_B), vector_start(p, OPERAND_A, p->k), LD(OPERAND_A),
              p->beta == 0 ? 1 : p->beta, vector_start(p, OPERAND_C, p->n), LD(OPERAND_C));
}

/* GEMV starts threads for much less work than GEMM does. */
static void call_blas(const product *p, bool may_use_threads) {
    if (p->is_symmetric)
        CALL_BLAS(syrk, CblasColMajor, p->part == PART_UPPER ? CblasUpper : CblasLower,
                  TRANSPOSE(p->transposes_a), (int)p->n, (int)p->k, p->alpha, BASE(OPERAND_A), LD(OPERAND_A),
                  p->beta, BASE(OPERAND_C), LD(OPERAND_C));
    else if (p->operands[OPERAND_A].is_vector && may_use_threads)
        call_gemv(p);
    else
        CALL_BLAS(gemm, CblasColMajor, TRANSPOSE(p->transposes_a), TRANSPOSE(p->transposes_b), (int)p->m,
                  (int)p->n, (int)p->k, p->alpha, BASE(OPERAND_A), LD(OPERAND_A), BASE(OPERAND_B),
                  LD(OPERAND_B), p->beta, BASE(OPERAND_C), LD(OPERAND_C));
}

// NOLINTEND(bugprone-narrowing-conversions)
#pragma GCC diagnostic pop

/* Returns false if memory ran out. */
static bool multiply_item(const product *p, bool may_use_threads) {
    if (!suits_blas(p))
        return optgpu_multiply_widened(p, may_use_threads);
    if (!p->is_symmetric && multiplications_per_item(p) <= MOST_FOR_PLAIN_LOOPS)
        (p->input == OPTGPU_F64 ? plain_loops_f64 : plain_loops_f32)(p);
    else
        call_blas(p, may_use_threads);
    return true;
}

bool optgpu_is_for_one_thread(const product *p) {
    return multiplications_per_item(p) <= MOST_FOR_ONE_THREAD || (p->is_symmetric && p->n <= WIDEST_GRAM);
}

static int threads_for(double multiplications, int64_t items) {
    const double most = (double)smaller(smaller(omp_get_max_threads(), MOST_BLAS_CALLERS), items);
    const double worthwhile = 1 + (multiplications + 100 * (double)items) / LEAST_FOR_A_THREAD;
    return (int)(worthwhile < most ? worthwhile : most);
}

static optgpu_status status_of(bool succeeded) {
    return succeeded ? OPTGPU_OK : FAIL_NO_MEMORY("a matrix product");
}

optgpu_status optgpu_multiply_on_cpu(const product *p) {
    const int threads =
        optgpu_is_for_one_thread(p) ? threads_for(multiplications_per_item(p) * (double)p->count, p->count) : 1;
    bool succeeded = true;
    if (threads == 1) {
        for (int64_t index = 0; index < p->count && succeeded; index++) {
            const product item = optgpu_product_slice(p, AXIS_ITEMS, index, 1);
            succeeded = multiply_item(&item, true);
        }
        return status_of(succeeded);
    }
#pragma omp parallel for num_threads(threads) reduction(&& : succeeded)
    for (int64_t index = 0; index < p->count; index++) {
        const product item = optgpu_product_slice(p, AXIS_ITEMS, index, 1);
        succeeded = succeeded && multiply_item(&item, false);
    }
    return status_of(succeeded);
}

optgpu_status optgpu_multiply_each_on_cpu(const product *products, int64_t count) {
    double multiplications = 0;
    for (int64_t index = 0; index < count; index++)
        multiplications += multiplications_per_item(&products[index]);
    bool succeeded = true;
#pragma omp parallel for num_threads(threads_for(multiplications, larger(count, 1))) schedule(dynamic, 8) reduction(&& : succeeded)
    for (int64_t index = 0; index < count; index++)
        succeeded = succeeded && multiply_item(&products[index], false);
    return status_of(succeeded);
}
