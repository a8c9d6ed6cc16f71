/* getrf, and what its factors give: solutions, the inverse and the determinant. */
#include "linalg/factorizer.h"
#include "linalg/move.h"
#include "linalg/order.h"
#include "linalg/products.h"
#include "linalg/survey.h"
#include "optgpu/linalg.h"

#include <math.h>

/* Scaling columns by powers of two changes neither the pivots nor L. Nothing is squared, so only tiny ones need
 * it. */
static const double *checked_scales(linalg_work *work, dense a) {
    return optgpu_moderating_factors(work, LABEL("a"), a, (double)INFINITY);
}

static int64_t *factor(linalg_work *work, dense a, const double *scales) {
    int64_t *pivots = HOST_ARRAY(work, int64_t, shorter_side(a));
    scale_columns(work, a, scales);
    optgpu_factorizer_for(work, a)->lu(work, a, pivots);
    optgpu_unscale_columns(work, in_form(a, AS_UPPER), scales);
    optgpu_require_no_overflow(work, "the factors", a);
    return pivots;
}

static void copy_pivots(linalg_work *work, int64_t *to, const int64_t *from, int64_t count) {
    ATTEMPT(work, optgpu_copy(work->ctx, to, from, count * (int64_t)sizeof *from));
}

static const int64_t *fetch_pivots(linalg_work *work, const int64_t *ipiv, int64_t n) {
    int64_t *pivots = HOST_ARRAY(work, int64_t, n);
    copy_pivots(work, pivots, ipiv, n);
    for (int64_t i = 0; i < n && work->status == OPTGPU_OK; i++)
        if (pivots[i] < 1 || pivots[i] > n)
            work->status =
                FAIL_AT(OPTGPU_INVALID_ARGUMENT, i,
                        "ipiv[%" PRId64 "] is %" PRId64 ", but must be from 1 to %" PRId64, i, pivots[i], n);
    return pivots;
}

static dense reordered(linalg_work *work, dense b, const int64_t *order) {
    const dense copy = new_matrix(work, b.rows, b.columns);
    optgpu_move_with(work, copy, b, (move_options){.row_order = order});
    return copy;
}

/* Returns the solution in scratch. `b` is at hand. */
static dense solve(linalg_work *work, dense lu, const int64_t *pivots, bool transposes, dense b) {
    const dense l = in_form(lu, AS_UNIT_LOWER), u = in_form(lu, AS_UPPER);
    const int64_t *order = optgpu_order_after(work, pivots, lu.rows, lu.rows);
    optgpu_require_pivots(work, lu);
    const dense x = reordered(work, b, transposes ? NULL : order);
    optgpu_solve_left(work, transposes ? transposed(u) : l, x);
    optgpu_solve_left(work, transposes ? transposed(l) : u, x);
    optgpu_require_no_overflow(work, "the solution", x);
    return transposes ? reordered(work, x, optgpu_inverse_order(work, order, lu.rows)) : x;
}

static optgpu_status getrf(linalg_work *work, int64_t m, int64_t n, void *a_base, int64_t lda, int64_t *ipiv) {
    REQUIRE_SIDE(m);
    REQUIRE_SIDE(n);
    const dense a = optgpu_matrix_argument(work, "a", a_base, m, n, lda);
    optgpu_integers_argument(work, "ipiv", ipiv, shorter_side(a));
    TRY(optgpu_choose_device(work, a, shorter_side(a) / 3));
    if (!has_elements(a))
        return OPTGPU_OK;
    const dense lu = column_major_room_for(work, a);
    move(work, lu, a);
    const int64_t *pivots = factor(work, lu, checked_scales(work, lu));
    move(work, a, lu);
    copy_pivots(work, ipiv, pivots, shorter_side(a));
    optgpu_require_pivots(work, lu);
    return work->status;
}

static optgpu_status getrs(linalg_work *work, char trans, int64_t n, int64_t nrhs, const void *a_base,
                           int64_t lda, const int64_t *ipiv, void *b_base, int64_t ldb) {
    REQUIRE_LETTER(trans, "NTC");
    REQUIRE_SIDE(n);
    REQUIRE_SIDE(nrhs);
    const dense a = optgpu_matrix_argument(work, "a", a_base, n, n, lda);
    const dense b = optgpu_matrix_argument(work, "b", b_base, n, nrhs, ldb);
    optgpu_integers_argument(work, "ipiv", ipiv, n);
    TRY(optgpu_choose_device(work, a, nrhs));
    const int64_t *pivots = fetch_pivots(work, ipiv, n);
    const dense lu = finite_at_hand(work, "a", a);
    move(work, b, solve(work, lu, pivots, trans != 'N', finite_at_hand(work, "b", b)));
    return work->status;
}

static optgpu_status gesv(linalg_work *work, int64_t n, int64_t nrhs, void *a_base, int64_t lda, int64_t *ipiv,
                          void *b_base, int64_t ldb) {
    REQUIRE_SIDE(n);
    REQUIRE_SIDE(nrhs);
    const dense a = optgpu_matrix_argument(work, "a", a_base, n, n, lda);
    const dense b = optgpu_matrix_argument(work, "b", b_base, n, nrhs, ldb);
    optgpu_integers_argument(work, "ipiv", ipiv, n);
    TRY(optgpu_choose_device(work, a, n / 3 + nrhs));
    if (n == 0)
        return OPTGPU_OK;
    const dense lu = working_copy(work, a);
    const double *scales = checked_scales(work, lu);
    const dense right_sides = finite_at_hand(work, "b", b);
    const int64_t *pivots = factor(work, lu, scales);
    move(work, b, solve(work, lu, pivots, false, right_sides));
    move(work, a, lu);
    copy_pivots(work, ipiv, pivots, n);
    return work->status;
}

/* Solving X A = I makes that residual small, as LAPACK's getri does. */
static optgpu_status getri(linalg_work *work, int64_t n, void *a_base, int64_t lda, const int64_t *ipiv) {
    REQUIRE_SIDE(n);
    const dense a = optgpu_matrix_argument(work, "a", a_base, n, n, lda);
    optgpu_integers_argument(work, "ipiv", ipiv, n);
    TRY(optgpu_choose_device(work, a, n));
    const int64_t *pivots = fetch_pivots(work, ipiv, n);
    const dense lu = finite_at_hand(work, "a", a), identity = in_form(lu, AS_IDENTITY);
    move(work, a, transposed(solve(work, lu, pivots, true, identity)));
    return work->status;
}

static optgpu_status gedet(linalg_work *work, int64_t n, const void *a_base, int64_t lda, const int64_t *ipiv,
                           void *det_base, void *sign_base, void *log_base) {
    REQUIRE_SIDE(n);
    const dense a = optgpu_matrix_argument(work, "a", a_base, n, n, lda);
    const dense det = optgpu_vector_argument(work, "det", det_base, det_base != NULL);
    const dense sign = optgpu_vector_argument(work, "sign", sign_base, sign_base != NULL);
    const dense log_abs = optgpu_vector_argument(work, "log_abs", log_base, log_base != NULL);
    optgpu_integers_argument(work, "ipiv", ipiv, n);
    TRY(optgpu_choose_device(work, a, 0));
    const int64_t *pivots = fetch_pivots(work, ipiv, n);
    const dense diagonal = host_copy(work, OPTGPU_F64, diagonal_of(finite_at_hand(work, "a", a)));
    TRY(work->status);
    /* The exponent is kept apart, so that no partial product overflows. */
    double fraction = 1;
    int64_t exponent = 0;
    for (int64_t i = 0; i < n; i++) {
        int own = 0, carried = 0;
        fraction = frexp(fraction * frexp(*cell(diagonal, i, 0), &own), &carried);
        fraction = pivots[i] == i + 1 ? fraction : -fraction;
        exponent += own + carried;
    }
    const double value = fraction == 0 ? 0 : scalbln(fraction, exponent);
    store_number(work, det, value);
    store_number(work, sign, (fraction > 0) - (fraction < 0));
    store_number(work, log_abs,
                 isnormal(value) ? log(fabs(value)) : log(fabs(fraction)) + (double)exponent * M_LN2);
    return work->status;
}

#define DEFINE_CALLS(letter, real, type) \
    optgpu_status optgpu_##letter##getrf(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, \
                                         real *a, int64_t lda, int64_t *ipiv) { \
        RUN_WORK(type, getrf, m, n, a, lda, ipiv); \
    } \
    optgpu_status optgpu_##letter##getrs(optgpu_context *ctx, optgpu_layout layout, char trans, int64_t n, \
                                         int64_t nrhs, const real *a, int64_t lda, const int64_t *ipiv, \
                                         real *b, int64_t ldb) { \
        RUN_WORK(type, getrs, trans, n, nrhs, a, lda, ipiv, b, ldb); \
    } \
    optgpu_status optgpu_##letter##gesv(optgpu_context *ctx, optgpu_layout layout, int64_t n, int64_t nrhs, \
                                        real *a, int64_t lda, int64_t *ipiv, real *b, int64_t ldb) { \
        RUN_WORK(type, gesv, n, nrhs, a, lda, ipiv, b, ldb); \
    } \
    optgpu_status optgpu_##letter##getri(optgpu_context *ctx, optgpu_layout layout, int64_t n, real *a, \
                                         int64_t lda, const int64_t *ipiv) { \
        RUN_WORK(type, getri, n, a, lda, ipiv); \
    } \
    optgpu_status optgpu_##letter##gedet(optgpu_context *ctx, optgpu_layout layout, int64_t n, const real *a, \
                                         int64_t lda, const int64_t *ipiv, real *det, real *sign, \
                                         real *log_abs) { \
        RUN_WORK(type, gedet, n, a, lda, ipiv, det, sign, log_abs); \
    }

FOR_BOTH_PRECISIONS(DEFINE_CALLS)
