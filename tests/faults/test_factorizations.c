/* The arrays are A, the pivots or tau, B, and further results. fp32 is the same code, so only fp64 is here. */
#include "faults/sweep.h"
#include "linalg/routines.h"
#include "support/blas_call.h"

#define COLUMNS OPTGPU_COL_MAJOR

/* Each square A is then positive definite, and is also good for the factors of some matrix. */
static void strengthen_diagonals(const scenario_arrays *x, const scenario *s) {
    for (int64_t item = 0; item < larger(s->count, 1); item++) {
        for (int64_t i = 0; i < smaller(s->m, s->n); i++) {
            ((double *)x->a)[item * s->m * s->n + i * (s->m + 1)] += (double)(s->n + 3 * i);
            if (s->variant != ORGQR)
                ((int64_t *)x->b)[item * s->n + i] = s->n;
        }
    }
}

static void repeat_a_column(const scenario_arrays *x, const scenario *s) {
    memcpy((double *)x->a + s->m, x->a, (size_t)s->m * sizeof(double));
}

static optgpu_status call_single(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    const int64_t m = s->m, n = s->n, k = s->k;
    switch ((linalg_routine)s->variant) {
    case GETRF:
        return optgpu_dgetrf(ctx, OPTGPU_ROW_MAJOR, m, n, x->a, n, x->b);
    case GETRS:
        return optgpu_dgetrs(ctx, COLUMNS, 'T', n, k, x->a, n, x->b, x->c, n);
    case GESV:
        return optgpu_dgesv(ctx, COLUMNS, n, k, x->a, n, x->b, x->c, n);
    case GETRI:
        return optgpu_dgetri(ctx, COLUMNS, n, x->a, n, x->b);
    case GEDET:
        return optgpu_dgedet(ctx, COLUMNS, n, x->a, n, x->b, x->c, x->d, x->e);
    case GECON:
        return optgpu_dgecon(ctx, COLUMNS, '1', n, x->a, n, 1, x->c);
    case LANGE:
        return optgpu_dlange(ctx, COLUMNS, 'I', m, n, x->a, m, x->c);
    case TRANSPOSE:
        return optgpu_dtranspose(ctx, COLUMNS, m, n, x->a, m, k ? x->a : x->c, n);
    case POTRF:
        return optgpu_dpotrf(ctx, COLUMNS, 'U', n, x->a, n);
    case POTRS:
        return optgpu_dpotrs(ctx, COLUMNS, 'L', n, k, x->a, n, x->c, n);
    case GEQRF:
        return optgpu_dgeqrf(ctx, COLUMNS, m, n, x->a, m, x->b);
    case ORGQR:
        return optgpu_dorgqr(ctx, COLUMNS, m, n, n, x->a, m, x->b);
    case THIN_QR:
        return optgpu_dqr(ctx, COLUMNS, m, n, x->a, m, x->c, n);
    case LSTSQ:
        return optgpu_dlstsq(ctx, COLUMNS, m, n, k, x->a, m, x->c, larger(m, n), -1, x->d);
    case GESVD:
        return optgpu_dgesvd(ctx, COLUMNS, 'O', 'S', m, n, x->a, m, x->c, NULL, 1, x->d, smaller(m, n));
    case SYEV:
        return optgpu_dsyev(ctx, COLUMNS, 'V', 'L', n, x->a, n, x->c);
    default:
        return optgpu_dgeev(ctx, COLUMNS, 'V', 'V', n, x->a, n, x->c, x->d, x->e, n, x->f, n);
    }
}

static void run_single(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(call_single(ctx, x, s));
}

static void spoil_an_element(const scenario_arrays *x, const scenario *s) {
    ((double *)x->a)[s->m + 1] = (double)NAN;
}

static void run_refused(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(expecting(OPTGPU_INVALID_DATA, call_single(ctx, x, s)));
}

#define SINGLE(routine, m, n, k) \
    { #routine " of " #m " x " #n, run_single, strengthen_diagonals, OPTGPU_F64, m, n, k, 1, routine, false }

static const scenario factorizations[] = {
    SINGLE(GETRF, 7, 5, 0),
    SINGLE(GETRS, 6, 6, 2),
    SINGLE(GESV, 70, 70, 2),
    SINGLE(GETRI, 6, 6, 0),
    SINGLE(GEDET, 6, 6, 0),
    SINGLE(GECON, 6, 6, 0),
    SINGLE(GECON, 66, 66, 0),
    SINGLE(LANGE, 7, 5, 0),
    SINGLE(TRANSPOSE, 7, 5, 0),
    SINGLE(TRANSPOSE, 7, 5, 1),
    SINGLE(POTRF, 70, 70, 0),
    SINGLE(POTRS, 6, 6, 2),
    SINGLE(GEQRF, 70, 66, 0),
    SINGLE(ORGQR, 7, 5, 0),
    SINGLE(THIN_QR, 7, 5, 0),
    SINGLE(THIN_QR, 300, 5, 0),
    SINGLE(LSTSQ, 7, 5, 2),
    SINGLE(LSTSQ, 300, 5, 2),
    SINGLE(LSTSQ, 5, 7, 2),
    {"GETRF of a NaN", run_refused, spoil_an_element, .m = 7, .n = 5, .variant = GETRF},
    {"LSTSQ of a deficient matrix", run_single, repeat_a_column, .m = 7, .n = 5, .k = 2, .variant = LSTSQ},
    SINGLE(GESVD, 6, 6, 0),
    SINGLE(GESVD, 5, 7, 0),
    SINGLE(GESVD, 300, 5, 0),
    SINGLE(SYEV, 6, 6, 0),
    SINGLE(GEEV, 6, 6, 0),
};
SWEEP_TESTS(factorizations, factorizations)

TEST(cusolvers_iterations_survive_each_fault) {
    if (!test_device_is_cuda())
        SKIP("it needs a CUDA device");
    const scenario list[] = {SINGLE(SYEV, 128, 128, 0), SINGLE(GESVD, 128, 128, 0)};
    sweep_on_test_device(list, COUNT_OF(list));
}

#define BATCH ctx, OPTGPU_F64, COLUMNS

static optgpu_status call_batched(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    const int64_t m = s->m, n = s->n, k = s->k, size = m * n;
    switch (s->variant) {
    case GETRF:
        return optgpu_getrf_strided_batched(BATCH, n, x->a, n, size, x->b, n, x->f, s->count);
    case GETRS:
        return optgpu_getrs_strided_batched(BATCH, 'N', n, k, x->a, n, size, x->b, n, x->c, n, n * k, x->f,
                                            s->count);
    case POTRF:
        return optgpu_potrf_strided_batched(BATCH, 'L', n, x->a, n, size, x->f, s->count);
    case POTRS:
        return optgpu_potrs_strided_batched(BATCH, 'L', n, k, x->a, n, size, x->c, n, n * k, x->f, s->count);
    case GEQRF:
        return optgpu_geqrf_strided_batched(BATCH, m, n, x->a, m, size, x->b, n, x->f, s->count);
    case ORGQR:
        return optgpu_orgqr_strided_batched(BATCH, m, n, n, x->a, m, size, x->b, n, x->f, s->count);
    default:
        return optgpu_gesvdj_strided_batched(BATCH, 'V', m, n, x->a, m, size, x->c, n, x->d, m, size, x->e, n,
                                             n * n, 0, 0, x->f, s->count);
    }
}

static void run_batched(optgpu_context *ctx, const scenario_arrays *x, const scenario *s) {
    STEP(call_batched(ctx, x, s));
}

#define BATCHED(routine, m, n, k) \
    { "batched " #routine, run_batched, strengthen_diagonals, OPTGPU_F64, m, n, k, 3, routine, false }

static const scenario batches[] = {
    BATCHED(GETRF, 3, 3, 0), BATCHED(GETRS, 3, 3, 2), BATCHED(POTRF, 3, 3, 0), BATCHED(POTRS, 3, 3, 2),
    BATCHED(GEQRF, 4, 3, 0), BATCHED(ORGQR, 4, 3, 0), BATCHED(GESVD, 4, 3, 0),
};
SWEEP_TESTS(batched_factorizations, batches)
