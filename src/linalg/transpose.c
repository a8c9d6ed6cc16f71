#include "linalg/move.h"
#include "optgpu/linalg.h"

static optgpu_status transpose(linalg_work *work, int64_t m, int64_t n, const void *a_base, int64_t lda,
                               void *b_base, int64_t ldb) {
    REQUIRE_SIDE(m);
    REQUIRE_SIDE(n);
    const dense a = optgpu_matrix_argument(work, "a", a_base, m, n, lda);
    const dense b = optgpu_matrix_argument(work, "b", b_base, n, m, ldb);
    TRY(optgpu_choose_device(work, a, 0));
    work->may_stay_queued = a.on_device && b.on_device;
    const dense from = a.base == b.base ? optgpu_duplicate(work, a) : b.on_device ? a : at_hand(work, a);
    move(work, b, transposed(from));
    return work->status;
}

#define DEFINE_CALL(letter, real, type) \
    optgpu_status optgpu_##letter##transpose(optgpu_context *ctx, optgpu_layout layout, int64_t m, int64_t n, \
                                             const real *a, int64_t lda, real *b, int64_t ldb) { \
        RUN_WORK(type, transpose, m, n, a, lda, b, ldb); \
    }

FOR_BOTH_PRECISIONS(DEFINE_CALL)
