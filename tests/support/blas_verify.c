#include "core/types.h"
#include "support/blas_call.h"

#include <float.h>

/* Room for one item: the rows of a, the columns of b, and an output before and after the call. */
typedef struct {
    blas_call *call;
    double *rows, *columns, *old, *got;
    uint64_t hash;
} verifier;

static const char *described(const blas_call *c) {
    static const char *const routines[] = {"gemm", "strided", "pointers", "variable",
                                           "gemv", "syrk",    "gradient", "normal equations"};
    return test_format(
        "%s %s to %s, layout %d, trans %d %d, uplo %d, m %lld n %lld k %lld count %lld, alpha %g beta %g, "
        "ld %lld %lld %lld, spacing %d, on_device %#x%s",
        routines[c->routine], type_name(c->types.input), type_name(c->types.output), (int)c->layout,
        (int)c->transa, (int)c->transb, (int)c->uplo, (long long)c->m, (long long)c->n, (long long)c->k,
        (long long)c->count, c->alpha, c->beta, (long long)c->a.ld, (long long)c->b.ld, (long long)c->c.ld,
        (int)c->spacing, c->on_device & 0xffff, c->scattered ? ", scattered" : "");
}

/* The classical bound, as a share of the sum of magnitudes. A whole epsilon for each term covers the
 * reference's own rounding in fp64, and matrix units, which truncate. Exact sums are rounded only as they are
 * scaled. */
static double summation_error(optgpu_type input, int64_t terms) {
    const double epsilon = input == OPTGPU_I8 ? 0 : input == OPTGPU_F64 ? DBL_EPSILON : (double)FLT_EPSILON;
    if (sums_exactly(input, terms))
        return 32 * epsilon;
    return (double)(terms + 4) * epsilon + (input == OPTGPU_TF32 ? 0x1p-9 : 0);
}

static double storage_error(optgpu_type output, double value) {
    return output == OPTGPU_F16 ? 0x1p-11 * value + 0x1p-25 : output == OPTGPU_BF16 ? 0x1p-8 * value : 0;
}

/* Most of the suite's time is spent here. */
__attribute__((no_sanitize("address", "undefined"))) static double dot(const double *x, const double *y,
                                                                       int64_t terms, double *magnitude) {
    double sum = 0, sum_of_magnitudes = 0;
#pragma omp simd reduction(+ : sum, sum_of_magnitudes)
    for (int64_t i = 0; i < terms; i++) {
        sum += x[i] * y[i];
        sum_of_magnitudes += fabs(x[i] * y[i]);
    }
    *magnitude = sum_of_magnitudes;
    return sum;
}

static bool is_written(const blas_call *call, int64_t row, int64_t column) {
    return call->routine != SYRK || (call->uplo == OPTGPU_UPPER ? row <= column : row >= column);
}

static bool verify_product(verifier *v, operand *out, int64_t item, const double *rows, const double *columns) {
    const blas_call *call = v->call;
    const double alpha = call->tables.alpha[item], beta = call->tables.beta[item];
    const int64_t terms = call->tables.k[item], height = out->items[item].rows,
                  width = out->items[item].columns;
    const double share = summation_error(call->types.input, terms);
    operand_gather(out, item, true, v->old);
    for (int64_t i = 0; i < height * width && !out->absent; i++) {
        const int64_t row = i / width, column = i % width;
        if (!is_written(call, row, column))
            continue;
        double magnitude = 0;
        const double sum =
            dot(rows + row * terms, columns + column * terms, alpha == 0 ? 0 : terms, &magnitude);
        const double kept = beta == 0 ? 0 : beta * v->old[i], wanted = alpha * sum + kept;
        const double error = share * (fabs(alpha) * magnitude + fabs(kept));
        /* cuBLAS may round a 16-bit product before it adds it to C. */
        const double early_rounding =
            beta == 1 && type_bytes(out->type) == 2 && strstr(optgpu_context_device(test_context()), "cuda")
                ? storage_error(out->type, fabs(alpha * sum) + error)
                : 0;
        const double bound =
            error + early_rounding + storage_error(out->type, fabs(wanted) + error + early_rounding);
        const double got = v->got[i] = operand_take(out, item, row, column);
        if (isfinite(wanted) ? !(fabs(got - wanted) <= bound) : isfinite(got))
            return CHECK_THAT(false, "%s: %s (%lld, %lld) of item %lld is %.17g, not %.17g (within %.2g)",
                              described(call),
                              out == &call->c      ? "result"
                              : out == &call->cost ? "cost"
                                                   : "gradient",
                              (long long)row, (long long)column, (long long)item, got, wanted, bound);
        uint64_t bits = 0;
        memcpy(&bits, &got, sizeof bits);
        v->hash = (v->hash << 7 | v->hash >> 57) + bits;
    }
    return true;
}

/* Symmetry can be asked only where the old values play no part. */
static bool verify_symmetry(const verifier *v) {
    const int64_t n = v->call->n;
    for (int64_t row = 0; row < n && v->call->beta == 0; row++)
        for (int64_t column = 0; column < row; column++)
            if (v->got[row * n + column] != v->got[column * n + row] && !isnan(v->got[row * n + column]))
                return CHECK_THAT(false, "%s: jtj is not symmetric", described(v->call));
    return true;
}

static bool verify_item(verifier *v, int64_t item) {
    blas_call *call = v->call;
    operand_gather(&call->a, item, true, v->rows);
    if (call->routine == SYRK)
        return verify_product(v, &call->c, item, v->rows, v->rows);
    operand_gather(&call->b, item, false, v->columns);
    if (call->routine != NORMAL_EQUATIONS)
        return verify_product(v, &call->c, item, v->rows, v->columns);
    return verify_product(v, &call->c, item, v->rows, v->rows) && verify_symmetry(v) &&
           verify_product(v, &call->gradient, item, v->rows, v->columns) &&
           verify_product(v, &call->cost, item, v->columns, v->columns);
}

static double *room_for_an_item(const operand *x) {
    int64_t most = 1;
    for (int64_t i = 0; i < x->count; i++)
        most = larger(most, x->items[i].rows * x->items[i].columns);
    return host_array(most * (int64_t)sizeof(double));
}

static uint64_t verify(blas_call *call, int64_t written_items) {
    operand *const operands[] = {&call->a, &call->b, &call->c, &call->gradient, &call->cost};
    if (call->ctx != test_context())
        REQUIRE_OK(optgpu_synchronize(call->ctx));
    for (int i = 0; i < COUNT_OF(operands); i++)
        operand_fetch(operands[i]);
    verifier v = {call,
                  room_for_an_item(&call->a),
                  room_for_an_item(&call->b),
                  room_for_an_item(&call->c),
                  room_for_an_item(&call->c),
                  0};
    bool right = true;
    for (int64_t item = 0; item < written_items && right; item++)
        right = verify_item(&v, item);
    for (int i = 0; i < COUNT_OF(operands) && right; i++) {
        right = operand_is_unchanged(operands[i]);
        CHECK_THAT(right, "%s: array %d changed outside the results", right ? "" : described(call), i);
    }
    release_arrays();
    return v.hash;
}

uint64_t call_verify(blas_call *call) {
    return verify(call, call->routine == GEMV && call->m * call->n == 0 ? 0 : call->count);
}

void call_verify_untouched(blas_call *call) { verify(call, 0); }

uint64_t check_call(blas_call call) {
    call_prepare(&call);
    if (call_submit(&call) == OPTGPU_OK)
        return call_verify(&call);
    CHECK_THAT(false, "%s: %s", described(&call), optgpu_last_error());
    release_arrays();
    return 0;
}
