/* LU, thin QR and thin SVD of one matrix in fp64 on the device, beside cuSOLVER, with the errors of both. */
#include "solver_work.h"

static void our_getrf(void *user) {
    const solver_work *work = user;
    check(optgpu_dgetrf(work->base.ctx, OPTGPU_COL_MAJOR, work->m, work->n, work->a, work->m, work->pivots));
}

static void our_qr(void *user) {
    const solver_work *work = user;
    check(optgpu_dqr(work->base.ctx, OPTGPU_COL_MAJOR, work->m, work->n, work->a, work->m, work->square,
                     work->n));
}

static void our_svd(void *user) {
    const solver_work *work = user;
    check(optgpu_dgesvd(work->base.ctx, OPTGPU_COL_MAJOR, 'S', 'S', work->m, work->n, work->a, work->m,
                        work->values, work->u, work->m, work->square, work->n));
}

static void run_and_wait(void *user) {
    const solver_work *work = user;
    (*(const action *)work->base.details)(user);
    check(optgpu_synchronize(work->base.ctx));
}

/* Work of half a second is timed once, after the warm-up. */
static double milliseconds(solver_work *work, action routine) {
    work->base.details = &routine;
    const double first = seconds_once(restore_matrix, run_and_wait, work);
    const double seconds = (first > 0.5 ? seconds_once : median_seconds)(restore_matrix, run_and_wait, work);
    work->base.details = NULL;
    return 1e3 * seconds;
}

static void clear_below_diagonal(const solver_work *work) {
    const int64_t n = work->n;
    double *host = malloc((size_t)(8 * n * n));
    check(optgpu_copy(work->base.ctx, host, work->square, 8 * n * n));
    for (int64_t j = 0; host && j < n; j++)
        for (int64_t i = j + 1; i < n; i++)
            host[i + j * n] = 0;
    check(optgpu_copy(work->base.ctx, work->square, host, 8 * n * n));
    free(host);
}

static double report_qr(solver_work *work, const char *name, action routine) {
    const double time = milliseconds(work, routine);
    clear_below_diagonal(work);
    printf("  %s %.2f ms (%.1f, %.1f)", name, time,
           residual_roundings(work, work->a, OPTGPU_NO_TRANS, work->square),
           orthogonality_roundings(work, work->a, work->m));
    return time;
}

static double report_svd(solver_work *work, const char *name, action routine) {
    const double time = milliseconds(work, routine);
    const double departure = fmax(orthogonality_roundings(work, work->u, work->m),
                                  orthogonality_roundings(work, work->square, work->n));
    check_cublas(cublasDdgmm_64(work->base.cublas, CUBLAS_SIDE_RIGHT, work->m, work->n, work->u, work->m,
                                work->values, 1, work->u, work->m));
    printf("  %s %.2f ms (%.1f, %.1f)", name, time,
           residual_roundings(work, work->u, routine == their_gesvdp ? OPTGPU_TRANS : OPTGPU_NO_TRANS,
                              work->square),
           departure);
    return time;
}

static void start_line(const char *routine, const solver_work *work, double condition) {
    printf("%-3s %7ld x %-5ld condition %-5.0e", routine, (long)work->m, (long)work->n, condition);
}

static void compare_qr_and_svd(solver_work *work, int64_t m, int64_t n, double condition) {
    make_matrix(work, m, n, condition);
    start_line("QR", work, condition);
    double ours = report_qr(work, "optgpu", our_qr);
    printf("  %.2f times\n", report_qr(work, "geqrf + orgqr", their_qr) / ours);
    start_line("SVD", work, condition);
    ours = report_svd(work, "optgpu", our_svd);
    const double plain = report_svd(work, "gesvd", their_gesvd),
                 polar = report_svd(work, "gesvdp", their_gesvdp);
    printf("  %.2f and %.2f times\n", plain / ours, polar / ours);
    fflush(stdout);
}

static void compare_lu(solver_work *work, int64_t n) {
    make_matrix(work, n, n, 1);
    start_line("LU", work, 1);
    const double ours = milliseconds(work, our_getrf), theirs = milliseconds(work, their_getrf);
    printf("  optgpu %.2f ms  getrf %.2f ms  %.2f times\n", ours, theirs, theirs / ours);
}

int main(void) {
    static const int64_t shapes[][2] = {{1 << 22, 16}, {1 << 20, 64}, {1 << 18, 256}, {4096, 4096}};
    static const double conditions[] = {1, 1e6, 1e15};
    solver_work work = open_solver_work();
    puts("In brackets: the residual and the loss of orthogonality, in roundings. Condition 1 is a random "
         "matrix.");
    for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++)
        for (size_t kind = 0; kind < sizeof conditions / sizeof *conditions; kind++)
            compare_qr_and_svd(&work, shapes[shape][0], shapes[shape][1], conditions[kind]);
    for (int64_t n = 4096; n <= 16384; n *= 2)
        compare_lu(&work, n);
    return 0;
}
