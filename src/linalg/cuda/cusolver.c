#include "linalg/cuda/cusolver.h"

#include "gpu/cuda/driver.h"
#include "linalg/cuda/library.h"
#include "linalg/gpu/hybrid.h"
#include "linalg/move.h"
#include "linalg/order.h"

enum { ROWS_PER_COLUMN_FOR_OWN_Q = 1024 };

/* Below these sides the host is faster, with the copies there and back. An SVD is like a symmetric problem. */
enum { SMALLEST_SYMMETRIC = 128, SMALLEST_GENERAL = 320 };

#define VECTOR(a) call.type, (a).base
#define MATRIX(a) call.type, (a).base, larger((a).ld, 1)

#define SPACE call.type, call.device_space, call.device_bytes, call.host_space, call.host_bytes, call.info

/* Asks for the size of a routine's workspace, and runs it. */
#define RUN(routine, ...) \
    do { \
        CALL_CUSOLVER(work, routine##_bufferSize, call.handle, NULL, __VA_ARGS__, call.type, \
                      &call.device_bytes, &call.host_bytes); \
        optgpu_give_solver_space(work, &call); \
        CALL_CUSOLVER(work, routine, call.handle, NULL, __VA_ARGS__, SPACE); \
    } while (0)

static void end_iteration(linalg_work *work, const solver_call *call, const char *what) {
    if (optgpu_end_solver_call(work, call) > 0)
        ATTEMPT(work, FAIL_TO_CONVERGE(what));
}

static cusolverEigMode_t vector_mode(bool is_wanted) {
    return is_wanted ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

static void lu(linalg_work *work, dense a, int64_t *pivots) {
    solver_call call = optgpu_start_solver_call(work);
    const int64_t bytes = shorter_side(a) * (int64_t)sizeof *pivots;
    int64_t *on_device = optgpu_take_scratch(work, true, bytes);
    CALL_CUSOLVER(work, Xgetrf_bufferSize, call.handle, NULL, a.rows, a.columns, MATRIX(a), call.type,
                  &call.device_bytes, &call.host_bytes);
    optgpu_give_solver_space(work, &call);
    CALL_CUSOLVER(work, Xgetrf, call.handle, NULL, a.rows, a.columns, MATRIX(a), on_device, SPACE);
    optgpu_end_solver_call(work, &call);
    ATTEMPT(work, optgpu_copy(work->ctx, pivots, on_device, bytes));
}

static int64_t cholesky(linalg_work *work, dense a) {
    solver_call call = optgpu_start_solver_call(work);
    RUN(Xpotrf, CUBLAS_FILL_MODE_LOWER, a.rows, MATRIX(a));
    const int info = optgpu_end_solver_call(work, &call);
    return info > 0 ? info - 1 : a.rows;
}

static void qr(linalg_work *work, dense a, dense tau) {
    solver_call call = optgpu_start_solver_call(work);
    const dense on_device = optgpu_room_for(work, tau);
    RUN(Xgeqrf, a.rows, a.columns, MATRIX(a), VECTOR(on_device));
    optgpu_end_solver_call(work, &call);
    move(work, tau, on_device);
}

#define RUN_ORGQR(routine) \
    do { \
        CALL_CUSOLVER(work, routine##_bufferSize, call.handle, (int)a.rows, (int)a.columns, (int)tau.rows, \
                      (void *)a.base, (int)a.ld, (void *)tau.base, &elements); \
        void *space = new_matrix(work, elements, 1).base; \
        CALL_CUSOLVER(work, routine, call.handle, (int)a.rows, (int)a.columns, (int)tau.rows, (void *)a.base, \
                      (int)a.ld, (void *)tau.base, space, elements, call.info); \
    } while (0)

/* orgqr counts in 32 bits, and is slow on a tall matrix. */
static void form_q(linalg_work *work, dense a, dense tau) {
    if (tau.rows == 0 || a.rows >= ROWS_PER_COLUMN_FOR_OWN_Q * a.columns || a.ld * a.columns > INT32_MAX / 2) {
        optgpu_hybrid.form_q(work, a, tau);
        return;
    }
    const solver_call call = optgpu_start_solver_call(work);
    int elements = 0;
    tau = at_hand(work, tau);
    if (a.type == OPTGPU_F64)
        RUN_ORGQR(Dorgqr);
    else
        RUN_ORGQR(Sorgqr);
    optgpu_end_solver_call(work, &call);
}

static void apply_q(linalg_work *work, dense reflectors, dense tau, bool transposes, dense c) {
    optgpu_hybrid.apply_q(work, reflectors, tau, transposes, c);
}

static void svd(linalg_work *work, dense a, dense s, dense u, dense vt) {
    solver_call call = optgpu_start_solver_call(work);
    const signed char job = (signed char)(!has_elements(u) ? 'N' : u.columns > a.columns ? 'A' : 'S');
    const dense values = optgpu_room_for(work, s);
    u.ld = larger(u.ld, a.rows);
    vt.ld = larger(vt.ld, a.columns);
    RUN(Xgesvd, job, job, a.rows, a.columns, MATRIX(a), VECTOR(values), MATRIX(u), MATRIX(vt));
    end_iteration(work, &call, "the singular values");
    move(work, s, values);
}

/* syevd can leave close eigenvalues out of order. */
static void sort_eigenvalues(linalg_work *work, dense w, dense vectors) {
    const int64_t *order =
        optgpu_ascending_order(work, (const void *)host_copy(work, OPTGPU_F64, w).base, w.rows);
    bool is_sorted = true;
    for (int64_t i = 0; order && i < w.rows; i++)
        is_sorted &= order[i] == i;
    if (is_sorted)
        return;
    optgpu_reorder_rows(work, w, order);
    if (has_elements(vectors))
        optgpu_reorder_rows(work, transposed(vectors), order);
}

static void symmetric_eigen(linalg_work *work, dense a, dense w, bool with_vectors) {
    solver_call call = optgpu_start_solver_call(work);
    const dense values = optgpu_room_for(work, w);
    RUN(Xsyevd, vector_mode(with_vectors), CUBLAS_FILL_MODE_LOWER, a.rows, MATRIX(a), VECTOR(values));
    end_iteration(work, &call, "the eigenvalues");
    move(work, w, values);
    sort_eigenvalues(work, w, with_vectors ? a : (dense){0});
}

static void general_eigen(linalg_work *work, dense a, dense w, dense left, dense right) {
#if KNOWS_GEEV
    solver_call call = optgpu_start_solver_call(work);
    const dense values = optgpu_room_for(work, w);
    RUN(Xgeev, vector_mode(false), vector_mode(has_elements(right)), a.rows, MATRIX(a), VECTOR(values),
        MATRIX(left), MATRIX(right));
    end_iteration(work, &call, "the eigenvalues");
    move(work, w, values);
#else
    (void)work, (void)a, (void)w, (void)left, (void)right;
#endif
}

/* cuSOLVER has no left eigenvectors. */
static bool takes(iterative_problem problem, int64_t side) {
#if KNOWS_GEEV
    if (problem == GENERAL_EIGEN)
        return side >= SMALLEST_GENERAL && optgpu_cusolver.cusolverDnXgeev;
#endif
    return (problem == SINGULAR_VALUES || problem == SYMMETRIC_EIGEN) && side >= SMALLEST_SYMMETRIC;
}

const factorizer *optgpu_cusolver_for(const gpu_session *gpu) {
    static const factorizer routines = {lu,  cholesky,        qr,           form_q, apply_q, takes,
                                        svd, symmetric_eigen, general_eigen};
    return optgpu_cusolver_is_available(gpu) ? &routines : NULL;
}
