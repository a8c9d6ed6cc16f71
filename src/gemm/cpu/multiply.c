#include "gemm/cpu/multiply.h"

#include "core/error.h"
#include "gemm/cpu/widened.h"

#include <cblas.h>
#include <omp.h>
#include <stdlib.h>

/* Below the first a call of OpenBLAS costs more than the arithmetic, and below the second a thread does. */
#define MOST_FOR_PLAIN_LOOPS 512.0
#define LEAST_FOR_A_THREAD 20000.0

#define real double
#define NAMED(name) name##_f64
#define BLAS(routine) cblas_d##routine
#include "gemm/cpu/native.h"

#define real float
#define NAMED(name) name##_f32
#define BLAS(routine) cblas_s##routine
#include "gemm/cpu/native.h"

static bool suits_blas(const product *p) {
    bool fits_int = larger(larger(p->m, p->n), p->k) <= INT32_MAX;
    for (int which = 0; which <= OPERAND_C; which++) {
        const operand *checked = &p->operands[which];
        /* OpenBLAS finds the far end of a vector in int arithmetic. */
        const int64_t steps = checked->is_vector ? optgpu_operand_shape(p, which).columns : 1;
        fits_int &= labs(checked->ld) <= INT32_MAX / larger(steps, 1);
    }
    return type_bytes(p->input) >= 4 && p->k > 0 && fits_int && (!p->is_symmetric || p->part != PART_WHOLE);
}

/* OpenBLAS's GEMV may keep one running sum in fp32, which is 2% off after 10^7 terms of one sign. Down a column
 * it keeps several, and shares them among threads. */
static int64_t longest_fp32_stretch(const product *p) { return p->transposes_b ? 1024 : 65536; }

static bool multiply_long_row(const product *p, bool may_use_threads) {
    double *totals = calloc((size_t)p->n, sizeof(double) + sizeof(float));
    if (!totals)
        return false;
    const float *sums = (const void *)(totals + p->n);
    for (int64_t k = 0; k < p->k; k += longest_fp32_stretch(p)) {
        product part = optgpu_product_slice(p, AXIS_K, k, smaller(longest_fp32_stretch(p), p->k - k));
        part.alpha = 1;
        part.beta = 0;
        part.operands[OPERAND_C] = vector_operand("sums", sums, 1, 0);
        multiply_native_f32(&part, may_use_threads);
        for (int64_t j = 0; j < p->n; j++)
            totals[j] += (double)sums[j];
    }
    for (int64_t j = 0; j < p->n; j++)
        optgpu_store_result(p, OPERAND_C, 0, j, totals[j]);
    free(totals);
    return true;
}

/* Returns false if memory ran out. */
static bool multiply_item(const product *p, bool may_use_threads) {
    if (!suits_blas(p))
        return optgpu_multiply_widened(p, may_use_threads);
    if (p->input != OPTGPU_F64 && p->operands[OPERAND_A].is_vector && p->k > longest_fp32_stretch(p))
        return multiply_long_row(p, may_use_threads);
    (p->input == OPTGPU_F64 ? multiply_native_f64 : multiply_native_f32)(p, may_use_threads);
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
