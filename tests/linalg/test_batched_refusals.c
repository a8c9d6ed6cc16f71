#include "support/harness.h"

static float a[32], b[32], reals[8];
static int64_t ipiv[8];
static int32_t info[2];

#define F32 test_context(), OPTGPU_F32, OPTGPU_COL_MAJOR
#define F32_BY_ROWS test_context(), OPTGPU_F32, OPTGPU_ROW_MAJOR

/* Any call that got as far as its items would write their statuses. */
#define CHECK_REFUSED_AS(status, routine, message, ...) \
    (info[0] = 7, CHECK_FAILS(optgpu_##routine##_strided_batched(__VA_ARGS__), status, message), \
     CHECK_EQUAL(info[0], 7))
#define CHECK_REFUSED(...) CHECK_REFUSED_AS(OPTGPU_INVALID_ARGUMENT, __VA_ARGS__)

TEST(bad_sizes_and_letters_of_a_batch_are_named) {
    CHECK_REFUSED(potrf, "ctx is NULL", NULL, OPTGPU_F32, OPTGPU_COL_MAJOR, 'L', 2, a, 2, 4, info, 2);
    CHECK_REFUSED(potrf, "type is OPTGPU_F16", test_context(), OPTGPU_F16, OPTGPU_COL_MAJOR, 'L', 2, a, 2, 4,
                  info, 2);
    CHECK_REFUSED(potrf, "layout is 0", test_context(), OPTGPU_F32, (optgpu_layout)0, 'L', 2, a, 2, 4, info, 2);
    CHECK_REFUSED(potrf, "uplo is 'X'", F32, 'X', 2, a, 2, 4, info, 2);
    CHECK_REFUSED(potrf, "n is -1", F32, 'L', -1, a, 2, 4, info, 2);
    CHECK_REFUSED(potrf, "count is -1", F32, 'L', 2, a, 2, 4, info, -1);
    CHECK_REFUSED(potrs, "nrhs is -1", F32, 'L', 2, -1, a, 2, 4, b, 2, 2, info, 2);
    CHECK_REFUSED(getrs, "trans is 'L'", F32, 'L', 2, 1, a, 2, 4, ipiv, 2, b, 2, 2, info, 2);
    CHECK_REFUSED(geqrf, "m is -2", F32, -2, 2, a, 2, 4, reals, 2, info, 2);
    CHECK_REFUSED(orgqr, "m >= n >= k", F32, 2, 3, 2, a, 2, 6, reals, 2, info, 2);
    CHECK_REFUSED(orgqr, "m >= n >= k", F32, 3, 2, 3, a, 3, 6, reals, 3, info, 2);
    CHECK_REFUSED(gesvdj, "jobz is 'A'", F32, 'A', 2, 2, a, 2, 4, reals, 2, NULL, 1, 0, NULL, 1, 0, 0, 0, info,
                  2);
    CHECK_REFUSED(gesvdj, "tolerance is nan", F32, 'N', 2, 2, a, 2, 4, reals, 2, NULL, 1, 0, NULL, 1, 0,
                  (double)NAN, 0, info, 2);
    CHECK_REFUSED(gesvdj, "max_sweeps is -1", F32, 'N', 2, 2, a, 2, 4, reals, 2, NULL, 1, 0, NULL, 1, 0, 0, -1,
                  info, 2);
}

TEST(bad_arrays_of_a_batch_are_named) {
    CHECK_REFUSED(getrf, "a is NULL", F32, 2, NULL, 2, 4, ipiv, 2, info, 2);
    CHECK_REFUSED(getrf, "ipiv is NULL", F32, 2, a, 2, 4, NULL, 2, info, 2);
    CHECK_REFUSED(getrf, "info is NULL", F32, 2, a, 2, 4, ipiv, 2, NULL, 2);
    CHECK_REFUSED(getrf, "a is not aligned", F32, 2, (char *)a + 1, 2, 4, ipiv, 2, info, 2);
    CHECK_REFUSED(getrf, "items of a overlap", F32, 2, a, 2, 3, ipiv, 2, info, 2);
    CHECK_REFUSED(getrf, "items of ipiv overlap", F32, 2, a, 2, 4, ipiv, 1, info, 2);
    CHECK_REFUSED(getrf, "a is too large", F32, 2, a, 2, INT64_MAX / 2, ipiv, 2, info, 2);
    CHECK_REFUSED(potrs, "items of b overlap", F32, 'L', 2, 1, a, 2, 0, b, 2, 0, info, 2);
    CHECK_REFUSED(potrs, "ldb is 2, but must be at least 3", F32_BY_ROWS, 'L', 2, 3, a, 2, 4, b, 2, 6, info, 2);
    CHECK_REFUSED(geqrf, "lda is 2, but must be at least 3", F32, 3, 2, a, 2, 6, reals, 2, info, 2);
    CHECK_REFUSED(geqrf, "stride_tau is -2", F32, 3, 2, a, 3, 6, reals, -2, info, 2);
    CHECK_REFUSED(gesvdj, "ldvt is 2, but must be at least 3", F32_BY_ROWS, 'V', 2, 3, a, 3, 6, reals, 2, b, 2,
                  4, b + 8, 2, 6, 0, 0, info, 2);
    CHECK_REFUSED(gesvdj, "u is NULL", F32, 'V', 3, 2, a, 3, 6, reals, 2, NULL, 3, 6, b, 2, 4, 0, 0, info, 2);
}

TEST(items_too_large_for_a_batch_are_refused) {
    CHECK_REFUSED_AS(OPTGPU_UNSUPPORTED, potrf, "a is 1025 x 1025", F32, 'L', 1025, a, 1025, 0, info, 1);
    CHECK_REFUSED_AS(OPTGPU_UNSUPPORTED, geqrf, "the routine for one matrix", F32, 1 << 22, 2, a, 1 << 22, 0,
                     reals, 2, info, 1);
    CHECK_REFUSED_AS(OPTGPU_UNSUPPORTED, potrs, "b is 2 x 4194304", F32, 'L', 2, 1 << 22, a, 2, 0, b, 2, 0,
                     info, 1);
}
