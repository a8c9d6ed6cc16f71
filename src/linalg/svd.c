#include "linalg/svd.h"

#include "linalg/factorizer.h"
#include "linalg/polar_svd.h"
#include "linalg/qr_factors.h"
#include "optgpu/linalg.h"

static bool try_polar_svd(linalg_work *work, dense a, dense s, dense u, dense vt) {
    if (work->status != OPTGPU_OK)
        return false;
    const scratch_block *kept = work->scratch;
    const bool is_done = optgpu_polar_svd(work, a, s, u, vt);
    optgpu_release_scratch(work, kept);
    /* The other method needs less memory. */
    if (work->status == OPTGPU_OUT_OF_MEMORY || work->status == OPTGPU_NOT_CONVERGED)
        work->status = OPTGPU_OK;
    return is_done;
}

void optgpu_direct_svd(linalg_work *work, array_label label, dense a, dense s, dense u, dense vt) {
    const dense copy = optgpu_copy_for_iteration(work, SINGULAR_VALUES, a);
    const int64_t n = has_elements(u) || has_elements(vt) ? a.columns : 0;
    const double factor = optgpu_moderate(work, label, copy);
    const dense left = optgpu_new_like(work, copy, a.rows, larger(n, u.columns));
    const dense right = optgpu_new_like(work, copy, n, n);
    if (!copy.on_device || !try_polar_svd(work, copy, s, left, right))
        optgpu_factorizer_for(work, copy)->svd(work, copy, s, left, right);
    optgpu_move_scaled(work, s, s, 1 / factor);
    optgpu_require_no_overflow(work, "the largest singular value", s);
    move(work, u, left);
    move(work, vt, right);
}

static void svd_through_qr(linalg_work *work, array_label label, dense a, dense s, dense u, dense vt) {
    const int64_t n = a.columns;
    qr_factors f = optgpu_factor_qr(work, a, (qr_request){.label = label, .for_reflectors = u.columns > n});
    /* This changes the signs in R, so it comes first. */
    if (u.columns > n)
        optgpu_make_reflectors(work, &f);
    const dense core_u = optgpu_new_like(work, f.r, n, has_elements(u) ? n : 0);
    const dense core_vt = optgpu_new_like(work, f.r, vt.rows, vt.columns);
    optgpu_direct_svd(work, label, f.r, s, core_u, core_vt);
    if (has_elements(u))
        optgpu_q_times(work, &f, core_u, u);
    move(work, vt, core_vt);
}

/* The caller's array for the vectors of one side, as columns. `a` has that side as its rows. */
static dense vectors_argument(linalg_work *work, char job, dense a, bool are_rows, void *base, int64_t ld) {
    const int64_t count = job == 'N' ? 0 : job == 'A' ? a.rows : shorter_side(a);
    if (job == 'N' || job == 'O')
        return columns_of(a, 0, count);
    return are_rows ? transposed(optgpu_matrix_argument(work, "vt", base, count, a.rows, ld))
                    : optgpu_matrix_argument(work, "u", base, a.rows, count, ld);
}

static optgpu_status gesvd(linalg_work *work, char jobu, char jobvt, int64_t m, int64_t n, void *a_base,
                           int64_t lda, void *s_base, void *u_base, int64_t ldu, void *vt_base, int64_t ldvt) {
    REQUIRE_LETTER(jobu, "ASON");
    REQUIRE_LETTER(jobvt, "ASON");
    if (jobu == 'O' && jobvt == 'O')
        return FAIL(OPTGPU_INVALID_ARGUMENT, "jobu and jobvt are both 'O', but a has room for only one result");
    REQUIRE_SIDE(m);
    REQUIRE_SIDE(n);
    const dense a = optgpu_matrix_argument(work, "a", a_base, m, n, lda);
    const dense s = optgpu_vector_argument(work, "s", s_base, shorter_side(a));
    TRY(work->status);
    const dense u = vectors_argument(work, jobu, a, false, u_base, ldu);
    const dense v = vectors_argument(work, jobvt, transposed(a), true, vt_base, ldvt);
    TRY(optgpu_choose_device(work, a, 8 * s.rows));
    if (!has_elements(a)) {
        const dense square = has_elements(u) ? u : v, identity = optgpu_room_for(work, square);
        fill(work, identity, AS_IDENTITY);
        move(work, square, identity);
        return work->status;
    }
    const bool is_wide = m < n;
    const dense tall = is_wide ? transposed(a) : a, values = new_on_host(work, work->type, s.rows, 1);
    const bool suits_qr = tall.rows >= tall.columns + divide_up(tall.columns, 2);
    (suits_qr ? svd_through_qr : optgpu_direct_svd)(work, (array_label){"a", is_wide}, tall, values,
                                                    is_wide ? v : u, transposed(is_wide ? u : v));
    move(work, s, values);
    return work->status;
}

#define DEFINE_CALL(letter, real, type) \
    optgpu_status optgpu_##letter##gesvd(optgpu_context *ctx, optgpu_layout layout, char jobu, char jobvt, \
                                         int64_t m, int64_t n, real *a, int64_t lda, real *s, real *u, \
                                         int64_t ldu, real *vt, int64_t ldvt) { \
        RUN_WORK(type, gesvd, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt); \
    }

FOR_BOTH_PRECISIONS(DEFINE_CALL)
