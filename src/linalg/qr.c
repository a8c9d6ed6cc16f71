/* geqrf, orgqr and the thin QR. */
#include "linalg/factorizer.h"
#include "linalg/move.h"
#include "linalg/qr_factors.h"
#include "optgpu/linalg.h"

static optgpu_status require_at_least(const char *name, int64_t side, const char *lesser_name, int64_t lesser) {
    if (side < lesser)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %" PRId64 ", but must be at least %s (%" PRId64 ")", name,
                    side, lesser_name, lesser);
    return OPTGPU_OK;
}

static optgpu_status geqrf(linalg_work *work, int64_t m, int64_t n, void *a_base, int64_t lda, void *tau_base) {
    REQUIRE_SIDE(m);
    REQUIRE_SIDE(n);
    const dense a = optgpu_matrix_argument(work, "a", a_base, m, n, lda);
    const dense tau = optgpu_vector_argument(work, "tau", tau_base, smaller(m, n));
    TRY(optgpu_choose_device(work, a, tau.rows));
    if (!has_elements(a))
        return OPTGPU_OK;
    qr_factors f = optgpu_factor_qr(work, a, (qr_request){.label = LABEL("a"), .for_reflectors = true});
    optgpu_make_reflectors(work, &f);
    move(work, a, f.basis);
    move(work, tau, f.tau);
    return work->status;
}

static optgpu_status orgqr(linalg_work *work, int64_t m, int64_t n, int64_t k, void *a_base, int64_t lda,
                           const void *tau_base) {
    REQUIRE_SIDE(m);
    REQUIRE_SIDE(n);
    REQUIRE_SIDE(k);
    TRY(require_at_least("m", m, "n", n));
    TRY(require_at_least("n", n, "k", k));
    const dense a = optgpu_matrix_argument(work, "a", a_base, m, n, lda);
    const dense given_tau = optgpu_vector_argument(work, "tau", tau_base, k);
    TRY(optgpu_choose_device(work, a, k));
    if (!has_elements(a))
        return OPTGPU_OK;
    const dense tau = host_copy(work, work->type, given_tau), q = column_major_room_for(work, a);
    const dense reflectors = in_form(columns_of(q, 0, k), HAS_BELOW);
    move(work, columns_of(q, 0, k), columns_of(a, 0, k));
    optgpu_require_finite(work, LABEL("a"), reflectors);
    optgpu_require_finite(work, LABEL("tau"), tau);
    /* A library may multiply what it should ignore by 0. */
    fill(work, in_form(q, AS_UPPER), AS_ZEROS);
    fill(work, corner_of(q, k), AS_ZEROS);
    optgpu_factorizer_for(work, q)->form_q(work, q, tau);
    optgpu_require_no_overflow(work, "the product of the reflectors", q);
    move(work, a, q);
    return work->status;
}

static optgpu_status thin_qr(linalg_work *work, int64_t m, int64_t n, void *a_base, int64_t lda, void *r_base,
                             int64_t ldr) {
    REQUIRE_SIDE(m);
    REQUIRE_SIDE(n);
    TRY(require_at_least("m", m, "n", n));
    const dense a = optgpu_matrix_argument(work, "a", a_base, m, n, lda);
    const dense r = optgpu_matrix_argument(work, "r", r_base, n, n, ldr);
    TRY(optgpu_choose_device(work, a, 2 * n));
    if (!has_elements(a))
        return OPTGPU_OK;
    qr_factors f = optgpu_factor_qr(work, a, (qr_request){.label = LABEL("a")});
    /* Reflectors leave either sign on the diagonal. */
    const double *signs = has_elements(f.tau) ? optgpu_diagonal_signs(work, f.r) : NULL;
    optgpu_move_with(work, transposed(r), transposed(f.r), (move_options){.factors = signs});
    optgpu_make_q(work, &f);
    optgpu_move_with(work, a, f.basis, (move_options){.factors = signs});
    return work->status;
}

#define DEFINE_CALLS(letter, real, type) \
    optgpu_status optgpu_##letter##geqrf(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, \
                                         real *a, int64_t lda, real *tau) { \
        RUN_WORK(type, geqrf, m, n, a, lda, tau); \
    } \
    optgpu_status optgpu_##letter##orgqr(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, \
                                         int64_t k, real *a, int64_t lda, const real *tau) { \
        RUN_WORK(type, orgqr, m, n, k, a, lda, tau); \
    } \
    optgpu_status optgpu_##letter##qr(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, \
                                      real *a, int64_t lda, real *r, int64_t ldr) { \
        RUN_WORK(type, thin_qr, m, n, a, lda, r, ldr); \
    }

FOR_BOTH_PRECISIONS(DEFINE_CALLS)
