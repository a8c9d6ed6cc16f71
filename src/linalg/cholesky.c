/* potrf and potrs. */
#include "linalg/factorizer.h"
#include "linalg/move.h"
#include "linalg/products.h"
#include "linalg/survey.h"
#include "optgpu/linalg.h"

#include <math.h>

/* Libraries can take NaN for a positive pivot. Anything not finite in a row reaches its pivot. */
static void require_positive_pivots(linalg_work *work, dense l, int64_t claimed) {
    const dense pivots = host_copy(work, l.type, diagonal_of(l));
    if (work->status != OPTGPU_OK)
        return;
    int64_t good = 0;
    while (good < claimed && value_at(pivots, good, 0) > 0 && isfinite(value_at(pivots, good, 0)))
        good++;
    if (good < l.rows)
        work->status = FAIL_AT(
            OPTGPU_NOT_POSITIVE_DEFINITE, good,
            "the matrix is not positive definite: pivot %" PRId64 " (counted from 0) is not positive", good);
}

static optgpu_status potrf(linalg_work *work, char uplo, int64_t n, void *a_base, int64_t lda) {
    REQUIRE_LETTER(uplo, "UL");
    REQUIRE_SIDE(n);
    const dense a = as_lower(optgpu_matrix_argument(work, "a", a_base, n, n, lda), uplo);
    TRY(optgpu_choose_device(work, a, n / 6));
    if (n == 0)
        return OPTGPU_OK;
    const dense l = working_copy(work, a);
    optgpu_require_finite(work, (array_label){"a", uplo == 'U'}, l);
    require_positive_pivots(work, l, optgpu_factorizer_for(work, l)->cholesky(work, l));
    move(work, a, l);
    return work->status;
}

static optgpu_status potrs(linalg_work *work, char uplo, int64_t n, int64_t nrhs, const void *a_base,
                           int64_t lda, void *b_base, int64_t ldb) {
    REQUIRE_LETTER(uplo, "UL");
    REQUIRE_SIDE(n);
    REQUIRE_SIDE(nrhs);
    const dense a = as_lower(optgpu_matrix_argument(work, "a", a_base, n, n, lda), uplo);
    const dense b = optgpu_matrix_argument(work, "b", b_base, n, nrhs, ldb);
    TRY(optgpu_choose_device(work, a, nrhs));
    const dense l = at_hand(work, a), x = working_copy(work, b);
    optgpu_require_finite(work, (array_label){"a", uplo == 'U'}, l);
    optgpu_require_finite(work, LABEL("b"), x);
    optgpu_require_pivots(work, l);
    optgpu_solve_left(work, l, x);
    optgpu_solve_left(work, transposed(l), x);
    optgpu_require_no_overflow(work, "the solution", x);
    move(work, b, x);
    return work->status;
}

#define DEFINE_CALLS(letter, real, type) \
    optgpu_status optgpu_##letter##potrf(optgpu_context *ctx, optgpu_layout layout, char uplo, int64_t n, \
                                         real *a, int64_t lda) { \
        RUN_WORK(type, potrf, uplo, n, a, lda); \
    } \
    optgpu_status optgpu_##letter##potrs(optgpu_context *ctx, optgpu_layout layout, char uplo, int64_t n, \
                                         int64_t nrhs, const real *a, int64_t lda, real *b, int64_t ldb) { \
        RUN_WORK(type, potrs, uplo, n, nrhs, a, lda, b, ldb); \
    }

FOR_BOTH_PRECISIONS(DEFINE_CALLS)
