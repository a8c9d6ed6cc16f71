/* lange and gecon. */
#include "linalg/condition.h"
#include "linalg/move.h"
#include "linalg/survey.h"
#include "optgpu/linalg.h"

#include <math.h>

static optgpu_status lange(linalg_work *work, char norm, int64_t m, int64_t n, const void *a_base, int64_t lda,
                           void *value_base) {
    REQUIRE_LETTER(norm, "M1OIFE");
    REQUIRE_SIDE(m);
    REQUIRE_SIDE(n);
    const dense given = optgpu_matrix_argument(work, "a", a_base, m, n, lda);
    const dense value = optgpu_vector_argument(work, "value", value_base, 1);
    TRY(optgpu_choose_device(work, given, 0));
    const dense a = at_hand(work, given);
    store_number(work, value,
                 !has_elements(a)             ? 0
                 : norm == 'M'                ? optgpu_largest_element(work, a)
                 : norm == 'F' || norm == 'E' ? optgpu_frobenius_norm(work, a)
                                              : optgpu_one_norm(work, norm == 'I' ? transposed(a) : a));
    return work->status;
}

static optgpu_status gecon(linalg_work *work, char norm, int64_t n, const void *a_base, int64_t lda,
                           double anorm, void *rcond_base) {
    REQUIRE_LETTER(norm, "1OI");
    REQUIRE_SIDE(n);
    if (!(anorm >= 0 && isfinite(anorm)))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "anorm is %g, but must be finite and not negative", anorm);
    const dense a = optgpu_matrix_argument(work, "a", a_base, n, n, lda);
    const dense rcond = optgpu_vector_argument(work, "rcond", rcond_base, 1);
    TRY(optgpu_choose_device(work, a, 0));
    const dense lu = finite_at_hand(work, "a", a);
    if (n == 0 || anorm == 0) {
        store_number(work, rcond, n == 0);
        return work->status;
    }
    /* In a matrix of extreme norm the inverse, or the reciprocal of a pivot, could overflow. */
    const double limit = moderate_limit(a.type),
                 factor = anorm < 1 / limit || anorm > limit ? optgpu_unit_factor(a.type, anorm) : 1;
    const dense l = in_form(lu, AS_UNIT_LOWER),
                u = in_form(factor == 1 ? lu : new_matrix(work, n, n), AS_UPPER);
    optgpu_move_scaled(work, u, lu, factor);
    const double inverse =
        norm == 'I' ? optgpu_inverse_norm(work, transposed(u), transposed(l)) : optgpu_inverse_norm(work, l, u);
    store_number(work, rcond, fmin(1 / inverse / (anorm * factor), 1));
    return work->status;
}

#define DEFINE_CALLS(letter, real, type) \
    optgpu_status optgpu_##letter##lange(optgpu_context *ctx, optgpu_layout layout, char norm, int64_t m, \
                                         int64_t n, const real *a, int64_t lda, real *value) { \
        RUN_WORK(type, lange, norm, m, n, a, lda, value); \
    } \
    optgpu_status optgpu_##letter##gecon(optgpu_context *ctx, optgpu_layout layout, char norm, int64_t n, \
                                         const real *a, int64_t lda, real anorm, real *rcond) { \
        RUN_WORK(type, gecon, norm, n, a, lda, (double)anorm, rcond); \
    }

FOR_BOTH_PRECISIONS(DEFINE_CALLS)
