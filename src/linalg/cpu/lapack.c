/* Only LAPACKE's _work functions are used, since the others print when they run out of memory. */
#include "linalg/cpu/lapack.h"

#include "linalg/move.h"

#include <cblas.h>
#include <lapacke.h>

#define ROWS(a) ((int)(a).rows)
#define COLUMNS(a) ((int)(a).columns)
#define DATA(a) ((void *)(a).base)
#define ARRAY(a) DATA(a), (int)larger((a).ld, 1)

/* Sets `info`, unless the work has failed. The precision is that of `a`. */
#define CALL(routine, ...) \
    (info = work->status != OPTGPU_OK ? 0 \
            : a.type == OPTGPU_F64    ? LAPACKE_d##routine##_work(LAPACK_COL_MAJOR, __VA_ARGS__) \
                                      : LAPACKE_s##routine##_work(LAPACK_COL_MAJOR, __VA_ARGS__))

/* The same, with a first call that asks for the size of WORKSPACE. */
#define WORKSPACE DATA(space), ROWS(space)
#define CALL_WITH_WORKSPACE(...) \
    do { \
        dense space = new_on_host(work, a.type, 1, 1); \
        space.rows = -1; \
        CALL(__VA_ARGS__); \
        space = workspace_from(work, space); \
        CALL(__VA_ARGS__); \
    } while (0)

/* Divide and conquer wants several n^2 of workspace, which LAPACK counts in 32 bits. */
enum { LARGEST_FOR_DIVIDING = 16384 };

static dense workspace_from(linalg_work *work, dense answer) {
    /* fp32 may have rounded the size down. */
    const double size = work->status == OPTGPU_OK ? value_at(answer, 0, 0) * (1 + epsilon_of(answer.type)) : 1;
    if (!(size >= 0 && size < INT32_MAX))
        ATTEMPT(work, FAIL(OPTGPU_UNSUPPORTED, "the matrix needs more workspace than LAPACK can count"));
    return new_on_host(work, answer.type, work->status == OPTGPU_OK ? (int64_t)size + 1 : 1, 1);
}

static void check_arguments(linalg_work *work, int info) {
    if (info < 0)
        ATTEMPT(work, FAIL(OPTGPU_DEVICE_ERROR, "LAPACK refused its argument %d", -info));
}

static void check_iteration(linalg_work *work, int info, const char *what) {
    check_arguments(work, info);
    if (info > 0)
        ATTEMPT(work, FAIL_TO_CONVERGE(what));
}

static void lu(linalg_work *work, dense a, int64_t *pivots) {
    int info = 0, *narrow = HOST_ARRAY(work, int, shorter_side(a));
    check_arguments(work, CALL(getrf, ROWS(a), COLUMNS(a), ARRAY(a), narrow));
    for (int64_t i = 0; i < shorter_side(a) && work->status == OPTGPU_OK; i++)
        pivots[i] = narrow[i];
}

static int64_t cholesky(linalg_work *work, dense a) {
    int info = 0;
    check_arguments(work, CALL(potrf, 'L', ROWS(a), ARRAY(a)));
    return info > 0 ? info - 1 : a.rows;
}

static void qr(linalg_work *work, dense a, dense tau) {
    int info = 0;
    CALL_WITH_WORKSPACE(geqrf, ROWS(a), COLUMNS(a), ARRAY(a), DATA(tau), WORKSPACE);
    check_arguments(work, info);
}

static void form_q(linalg_work *work, dense a, dense tau) {
    int info = 0;
    CALL_WITH_WORKSPACE(orgqr, ROWS(a), COLUMNS(a), ROWS(tau), ARRAY(a), DATA(tau), WORKSPACE);
    check_arguments(work, info);
}

static void apply_q(linalg_work *work, dense a, dense tau, bool transposes, dense c) {
    int info = 0;
    CALL_WITH_WORKSPACE(ormqr, 'L', transposes ? 'T' : 'N', ROWS(c), COLUMNS(c), ROWS(tau), ARRAY(a), DATA(tau),
                        ARRAY(c), WORKSPACE);
    check_arguments(work, info);
}

/* gesdd is the faster, but fails on some matrices that gesvd handles. */
static void svd(linalg_work *work, dense a, dense s, dense u, dense vt) {
    const char job = (char)(!has_elements(u) ? 'N' : u.columns > a.columns ? 'A' : 'S');
    int info = 1;
    if (job != 'N' && a.columns <= LARGEST_FOR_DIVIDING) {
        const dense copy = copy_like(work, a, a);
        int *integers = HOST_ARRAY(work, int, 8 * a.columns);
        CALL_WITH_WORKSPACE(gesdd, job, ROWS(a), COLUMNS(a), ARRAY(copy), DATA(s), ARRAY(u), ARRAY(vt),
                            WORKSPACE, integers);
    }
    if (info != 0)
        CALL_WITH_WORKSPACE(gesvd, job, job, ROWS(a), COLUMNS(a), ARRAY(a), DATA(s), ARRAY(u), ARRAY(vt),
                            WORKSPACE);
    check_iteration(work, info, "the singular values");
}

static void symmetric_eigen(linalg_work *work, dense a, dense w, bool with_vectors) {
    int info = 0;
    if (with_vectors && a.rows <= LARGEST_FOR_DIVIDING) {
        const int count = 3 + 5 * ROWS(a);
        int *integers = HOST_ARRAY(work, int, count);
        CALL_WITH_WORKSPACE(syevd, 'V', 'L', ROWS(a), ARRAY(a), DATA(w), WORKSPACE, integers, count);
    } else {
        CALL_WITH_WORKSPACE(syev, with_vectors ? 'V' : 'N', 'L', ROWS(a), ARRAY(a), DATA(w), WORKSPACE);
    }
    check_iteration(work, info, "the eigenvalues");
}

static void general_eigen(linalg_work *work, dense a, dense w, dense left, dense right) {
    int info = 0;
    CALL_WITH_WORKSPACE(geev, has_elements(left) ? 'V' : 'N', has_elements(right) ? 'V' : 'N', ROWS(a),
                        ARRAY(a), DATA(w), DATA(columns_of(w, 1, 2)), ARRAY(left), ARRAY(right), WORKSPACE);
    check_iteration(work, info, "the eigenvalues");
}

void optgpu_eigen_without_balancing(linalg_work *work, dense a, dense w, dense left, dense right) {
    const dense unused = new_on_host(work, a.type, a.rows + 1, 1);
    int info = 0, low = 0, high = 0;
    CALL_WITH_WORKSPACE(geevx, 'P', has_elements(left) ? 'V' : 'N', has_elements(right) ? 'V' : 'N', 'N',
                        ROWS(a), ARRAY(a), DATA(w), DATA(columns_of(w, 1, 2)), ARRAY(left), ARRAY(right), &low,
                        &high, DATA(unused), DATA(rows_of(unused, a.rows, a.rows + 1)), NULL, NULL, WORKSPACE,
                        NULL);
    check_iteration(work, info, "the eigenvalues");
}

const factorizer optgpu_lapack = {lu, cholesky, qr, form_q, apply_q, NULL, svd, symmetric_eigen, general_eigen};

void optgpu_solve_on_cpu(dense t, dense b) {
    const enum CBLAS_ORDER order = b.by_rows ? CblasRowMajor : CblasColMajor;
    const bool transposes = t.by_rows != b.by_rows;
    const enum CBLAS_UPLO triangle = (bool)(t.form & HAS_ABOVE) != transposes ? CblasUpper : CblasLower;
    const enum CBLAS_TRANSPOSE operation = transposes ? CblasTrans : CblasNoTrans;
    const enum CBLAS_DIAG diagonal = t.form & HAS_ONES ? CblasUnit : CblasNonUnit;
    if (b.type == OPTGPU_F64)
        cblas_dtrsm(order, CblasLeft, triangle, operation, diagonal, ROWS(b), COLUMNS(b), 1, ARRAY(t),
                    ARRAY(b));
    else
        cblas_strsm(order, CblasLeft, triangle, operation, diagonal, ROWS(b), COLUMNS(b), 1, ARRAY(t),
                    ARRAY(b));
}

int64_t *optgpu_pivoted_qr(linalg_work *work, dense a, dense tau) {
    int info = 0, *narrow = HOST_ARRAY(work, int, a.columns);
    for (int64_t j = 0; narrow && j < a.columns; j++)
        narrow[j] = 0;
    CALL_WITH_WORKSPACE(geqp3, ROWS(a), COLUMNS(a), ARRAY(a), narrow, DATA(tau), WORKSPACE);
    check_arguments(work, info);
    int64_t *order = HOST_ARRAY(work, int64_t, a.columns);
    for (int64_t j = 0; narrow && order && j < a.columns; j++)
        order[j] = narrow[j] - 1;
    return order;
}

dense optgpu_inverse_iteration(linalg_work *work, dense a, dense w, const bool *is_wanted) {
    const int n = ROWS(a);
    const dense tau = optgpu_new_like(work, a, n, 1), vectors = optgpu_new_like(work, a, n, n);
    const dense shifts = copy_like(work, w, w), room = optgpu_new_like(work, a, n, n + 2);
    int info = 0, found = 0, *failures = HOST_ARRAY(work, int, n), *selected = HOST_ARRAY(work, int, n);
    for (int j = 0; selected && j < n; j++)
        selected[j] = is_wanted[j];
    CALL_WITH_WORKSPACE(gehrd, n, 1, n, ARRAY(a), DATA(tau), WORKSPACE);
    const dense hessenberg = copy_like(work, a, a);
    fill(work, in_form(rows_of(hessenberg, 1, n), HAS_BELOW), AS_ZEROS);
    check_arguments(work, CALL(hsein, 'R', 'N', 'N', selected, n, ARRAY(hessenberg), DATA(shifts),
                               DATA(columns_of(shifts, 1, 2)), NULL, 1, ARRAY(vectors), n, &found, DATA(room),
                               NULL, failures));
    CALL_WITH_WORKSPACE(ormhr, 'L', 'N', n, found, 1, n, ARRAY(a), DATA(tau), ARRAY(vectors), WORKSPACE);
    check_arguments(work, info);
    return vectors;
}

norm_estimator optgpu_start_estimator(linalg_work *work, int64_t n) {
    norm_estimator estimator = {.n = (int)n};
    estimator.x = HOST_ARRAY(work, double, n);
    estimator.spare = HOST_ARRAY(work, double, n);
    estimator.signs = HOST_ARRAY(work, int, n);
    return estimator;
}

bool optgpu_estimator_asks(norm_estimator *estimator) {
    LAPACKE_dlacn2_work(estimator->n, estimator->spare, estimator->x, estimator->signs, &estimator->estimate,
                        &estimator->request, estimator->state);
    estimator->wants_transpose = estimator->request == 2;
    return estimator->request != 0;
}
