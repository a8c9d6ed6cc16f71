/* syev and geev. */
#include "linalg/eigenvectors.h"
#include "linalg/factorizer.h"
#include "linalg/survey.h"
#include "optgpu/linalg.h"

static void unscale_values(linalg_work *work, dense values, double factor) {
    optgpu_move_scaled(work, values, values, 1 / factor);
    optgpu_require_no_overflow(work, "an eigenvalue", values);
}

static optgpu_status syev(linalg_work *work, char jobz, char uplo, int64_t n, void *a_base, int64_t lda,
                          void *w_base) {
    REQUIRE_LETTER(jobz, "NV");
    REQUIRE_LETTER(uplo, "UL");
    REQUIRE_SIDE(n);
    const dense a = optgpu_matrix_argument(work, "a", a_base, n, n, lda);
    const dense w = optgpu_vector_argument(work, "w", w_base, n);
    TRY(optgpu_choose_device(work, a, 4 * n));
    if (n == 0)
        return OPTGPU_OK;
    const dense copy = optgpu_copy_for_iteration(work, SYMMETRIC_EIGEN, as_lower(a, uplo));
    const dense values = new_on_host(work, work->type, n, 1);
    const double factor = optgpu_moderate(work, (array_label){"a", uplo == 'U'}, copy);
    optgpu_factorizer_for(work, copy)->symmetric_eigen(work, copy, values, jobz == 'V');
    unscale_values(work, values, factor);
    move(work, w, values);
    if (jobz == 'V')
        move(work, a, copy);
    return work->status;
}

static dense vectors_argument(linalg_work *work, const char *name, char job, void *base, int64_t n,
                              int64_t ld) {
    return job == 'V' ? optgpu_matrix_argument(work, name, base, n, n, ld) : (dense){0};
}

static optgpu_status geev(linalg_work *work, char jobvl, char jobvr, int64_t n, const void *a_base, int64_t lda,
                          void *wr_base, void *wi_base, void *vl_base, int64_t ldvl, void *vr_base,
                          int64_t ldvr) {
    REQUIRE_LETTER(jobvl, "NV");
    REQUIRE_LETTER(jobvr, "NV");
    REQUIRE_SIDE(n);
    const dense a = optgpu_matrix_argument(work, "a", a_base, n, n, lda);
    const dense wr = optgpu_vector_argument(work, "wr", wr_base, n);
    const dense wi = optgpu_vector_argument(work, "wi", wi_base, n);
    const dense vl = vectors_argument(work, "vl", jobvl, vl_base, n, ldvl);
    const dense vr = vectors_argument(work, "vr", jobvr, vr_base, n, ldvr);
    TRY(optgpu_choose_device(work, a, 8 * n));
    if (n == 0)
        return OPTGPU_OK;
    const dense copy = optgpu_copy_for_iteration(work, jobvl == 'V' ? LEFT_EIGEN : GENERAL_EIGEN, a);
    const dense values = new_on_host(work, work->type, n, 2);
    const double factor = optgpu_moderate(work, LABEL("a"), copy);
    if (jobvl == 'V' || jobvr == 'V')
        optgpu_find_eigenvectors(work, copy, values, vl, vr);
    else
        optgpu_factorizer_for(work, copy)->general_eigen(work, copy, values, vl, vr);
    unscale_values(work, values, factor);
    move(work, wr, columns_of(values, 0, 1));
    move(work, wi, columns_of(values, 1, 2));
    return work->status;
}

#define DEFINE_CALLS(letter, real, type) \
    optgpu_status optgpu_##letter##syev(optgpu_context *ctx, optgpu_layout layout, char jobz, char uplo, \
                                        int64_t n, real *a, int64_t lda, real *w) { \
        RUN_WORK(type, syev, jobz, uplo, n, a, lda, w); \
    } \
    optgpu_status optgpu_##letter##geev(optgpu_context *ctx, optgpu_layout layout, char jobvl, char jobvr, \
                                        int64_t n, const real *a, int64_t lda, real *wr, real *wi, real *vl, \
                                        int64_t ldvl, real *vr, int64_t ldvr) { \
        RUN_WORK(type, geev, jobvl, jobvr, n, a, lda, wr, wi, vl, ldvl, vr, ldvr); \
    }

FOR_BOTH_PRECISIONS(DEFINE_CALLS)
