#include "solver_work.h"

#include "random.h"

#include <float.h>

enum { PIECE = 1 << 20, MOST_VALUES = 1 << 16, HOST_SPACE_BYTES = 1 << 26 };

static void *device_array(const solver_work *work, int64_t bytes) {
    void *array = NULL;
    check(optgpu_malloc(work->base.ctx, bytes, &array));
    return array;
}

solver_work open_solver_work(void) {
    solver_work work = {.base = open_matrix_work()};
    work.solver = open_cusolver(&work.base);
    work.original = work.base.a;
    work.a = work.base.b;
    work.u = work.base.c;
    work.square = device_array(&work, ARRAY_BYTES);
    work.values = device_array(&work, MOST_VALUES * sizeof(double));
    work.pivots = device_array(&work, MOST_VALUES * sizeof(int64_t));
    work.info = device_array(&work, sizeof(int));
    return work;
}

static void fill_randomly(const solver_work *work, double *array, int64_t count, uint64_t seed) {
    static double piece[PIECE];
    for (int64_t first = 0; first < count; first += PIECE) {
        const int64_t length = count - first < PIECE ? count - first : PIECE;
        for (int64_t i = 0; i < length; i++)
            piece[i] = random_between(&seed, -1, 1);
        check(optgpu_copy(work->base.ctx, array + first, piece, 8 * length));
    }
}

static void make_orthonormal(const solver_work *work, double *q, int64_t rows, uint64_t seed) {
    fill_randomly(work, q, rows * work->n, seed);
    check(optgpu_dqr(work->base.ctx, OPTGPU_COL_MAJOR, rows, work->n, q, rows, work->original, work->n));
}

void make_matrix(solver_work *work, int64_t m, int64_t n, double condition) {
    work->m = m;
    work->n = n;
    if (condition == 1) {
        fill_randomly(work, work->original, m * n, 1);
        return;
    }
    make_orthonormal(work, work->u, m, 2);
    make_orthonormal(work, work->square, n, 3);
    for (int64_t j = 0; j < n; j++)
        check_cublas(cublasDscal(work->base.cublas, (int)n,
                                 &(double){pow(condition, -(double)j / (double)(n - 1))}, work->square + j * n,
                                 1));
    check(optgpu_dgemm(work->base.ctx, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, OPTGPU_TRANS, m, n, n, 1, work->u, m,
                       work->square, n, 0, work->original, m));
}

void restore_matrix(void *user) {
    const solver_work *work = user;
    check(optgpu_copy(work->base.ctx, work->a, work->original, 8 * work->m * work->n));
    check(optgpu_synchronize(work->base.ctx));
}

/* The pool keeps the workspace between calls, so only the warm-up allocates it. */
#define ASK(routine, ...) \
    static char host_space[HOST_SPACE_BYTES]; \
    size_t device_bytes = 0, host_bytes = 0; \
    check_cusolver(cusolverDn##routine##_bufferSize(work->solver, NULL, __VA_ARGS__, CUDA_R_64F, \
                                                    &device_bytes, &host_bytes)); \
    void *space = device_array(work, (int64_t)device_bytes)
#define CALL(routine, ...) \
    check_cusolver(cusolverDn##routine(work->solver, NULL, __VA_ARGS__)); \
    check(optgpu_free(work->base.ctx, space))
#define SPACE \
    CUDA_R_64F, space, device_bytes, host_space, \
        host_bytes < sizeof host_space ? host_bytes : sizeof host_space, work->info
#define MATRIX_A work->m, work->n, CUDA_R_64F, work->a, work->m
#define SVD_ARRAYS \
    MATRIX_A, CUDA_R_64F, work->values, CUDA_R_64F, work->u, work->m, CUDA_R_64F, work->square, work->n

void their_getrf(void *user) {
    const solver_work *work = user;
    ASK(Xgetrf, MATRIX_A);
    CALL(Xgetrf, MATRIX_A, work->pivots, SPACE);
}

void their_qr(void *user) {
    const solver_work *work = user;
    const int m = (int)work->m, n = (int)work->n;
    ASK(Xgeqrf, MATRIX_A, CUDA_R_64F, work->values);
    CALL(Xgeqrf, MATRIX_A, CUDA_R_64F, work->values, SPACE);
    check_cublas(cublasDgeam(work->base.cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, &(double){1}, work->a, m,
                             &(double){0}, work->a, m, work->square, n));
    int elements = 0;
    check_cusolver(cusolverDnDorgqr_bufferSize(work->solver, m, n, n, work->a, m, work->values, &elements));
    space = device_array(work, 8 * (int64_t)elements);
    check_cusolver(
        cusolverDnDorgqr(work->solver, m, n, n, work->a, m, work->values, space, elements, work->info));
    check(optgpu_free(work->base.ctx, space));
}

void their_gesvd(void *user) {
    const solver_work *work = user;
    ASK(Xgesvd, 'S', 'S', SVD_ARRAYS);
    CALL(Xgesvd, 'S', 'S', SVD_ARRAYS, SPACE);
}

void their_gesvdp(void *user) {
    const solver_work *work = user;
    ASK(Xgesvdp, CUSOLVER_EIG_MODE_VECTOR, 1, SVD_ARRAYS);
    CALL(Xgesvdp, CUSOLVER_EIG_MODE_VECTOR, 1, SVD_ARRAYS, SPACE, &(double){0});
}

static double frobenius_norm(const solver_work *work, const double *array, int64_t count) {
    double norm = 0;
    check_cublas(cublasDnrm2_64(work->base.cublas, count, array, 1, &norm));
    return norm;
}

double residual_roundings(solver_work *work, const double *left, optgpu_transpose transposes,
                          const double *right) {
    const int64_t m = work->m, n = work->n;
    double *difference = device_array(work, 8 * m * n);
    check(optgpu_copy(work->base.ctx, difference, work->original, 8 * m * n));
    check(optgpu_dgemm(work->base.ctx, OPTGPU_COL_MAJOR, OPTGPU_NO_TRANS, transposes, m, n, n, -1, left, m,
                       right, n, 1, difference, m));
    const double ratio = frobenius_norm(work, difference, m * n) / frobenius_norm(work, work->original, m * n);
    check(optgpu_free(work->base.ctx, difference));
    return ratio / DBL_EPSILON;
}

double orthogonality_roundings(solver_work *work, const double *q, int64_t rows) {
    const int64_t n = work->n;
    double *products = device_array(work, 8 * n * n), *one = device_array(work, 8);
    check(optgpu_copy(work->base.ctx, one, &(double){1}, 8));
    check_cublas(cublasDgemm_64(work->base.cublas, CUBLAS_OP_T, CUBLAS_OP_N, n, n, rows, &(double){1}, q, rows,
                                q, rows, &(double){0}, products, n));
    check_cublas(cublasDaxpy_64(work->base.cublas, n, &(double){-1}, one, 0, products, n + 1));
    const double norm = frobenius_norm(work, products, n * n);
    check(optgpu_free(work->base.ctx, products));
    check(optgpu_free(work->base.ctx, one));
    return norm / sqrt((double)n) / DBL_EPSILON;
}
