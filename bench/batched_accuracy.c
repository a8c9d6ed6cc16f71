/* The residuals of what a batched routine has left in device memory. */
#include "batched_residuals.h"
#include "batched_work.h"

#include <math.h>

enum { SAMPLES = 8, LONGEST_SIDE = 100, MOST_ELEMENTS = LONGEST_SIDE * LONGEST_SIDE };

/* An item of n x columns, made column-major. */
static void fetch(const batched_work *work, const void *array, int item, int columns, bool is_transposed,
                  double *to) {
    static union {
        double f64[MOST_ELEMENTS];
        float f32[MOST_ELEMENTS];
    } stored;
    const int n = work->n, size = n * columns;
    const optgpu_type type = work->matrices.input;
    check(optgpu_copy(work->matrices.ctx, &stored, (const char *)array + (int64_t)item * size * bytes_of(type),
                      size * bytes_of(type)));
    for (int i = 0; i < size; i++) {
        const int at = is_transposed ? i / n + i % n * columns : i;
        to[i] = type == OPTGPU_F64 ? stored.f64[at] : (double)stored.f32[at];
    }
}

static void fetch_pivots(const batched_work *work, int item, double *to) {
    union {
        int32_t theirs[LONGEST_SIDE];
        int64_t ours[LONGEST_SIDE];
    } pivots;
    const int64_t bytes = work->n * (work->who == VENDOR ? 4 : 8);
    check(optgpu_copy(work->matrices.ctx, &pivots, (const char *)work->vectors + item * bytes, bytes));
    for (int i = 0; i < work->n; i++)
        to[i] = work->who == VENDOR ? pivots.theirs[i] : (double)pivots.ours[i];
}

static double residual_of(const batched_work *work, int item) {
    static double a[MOST_ELEMENTS], c[MOST_ELEMENTS], q[MOST_ELEMENTS], vector[LONGEST_SIDE];
    const int n = work->n;
    const bool by_rows = work->who == OURS_BY_ROWS;
    const double rounding = work->matrices.input == OPTGPU_F64 ? 0x1p-53 : 0x1p-24;
    fetch(work, work->matrices.a, item, n, by_rows, a);
    fetch(work, work->matrices.c, item, n, by_rows, c);
    fetch(work, is_solve(work->timed) ? work->solutions : work->vectors, item, 1, false, vector);
    switch (work->timed) {
    case GETRF:
        fetch_pivots(work, item, vector);
        return lu_residual(n, a, c, vector, rounding);
    case POTRF:
        return cholesky_residual(n, a, c, rounding);
    case GEQRF:
        multiply_reflectors(n, n, n, c, vector, q);
        return worse(qr_residual(n, n, a, q, c, rounding), orthogonality(n, n, q, rounding));
    case ORGQR:
        fetch(work, work->matrices.b, item, n, by_rows, q);
        return worse(qr_residual(n, n, a, c, q, rounding), orthogonality(n, n, c, rounding));
    case GESVDJ:
        fetch(work, work->matrices.b, item, n, by_rows, q);
        /* cuSOLVER gives V, and optgpu its transpose. */
        fetch(work, work->v, item, n, work->who == OURS, c);
        return worse(svd_residual(n, n, a, q, vector, c, rounding),
                     worse(orthogonality(n, n, q, rounding), orthogonality(n, n, c, rounding)));
    default:
        fetch(work, work->right_sides, item, 1, false, q);
        return solve_residual(n, 1, a, vector, q, rounding);
    }
}

/* cuBLAS's QR and solve have no statuses, and leave those of optgpu's run. */
static bool has_failure(const batched_work *work) {
    int32_t *info = calloc((size_t)work->count, sizeof *info);
    bool found = !info;
    if (info)
        check(optgpu_copy(work->matrices.ctx, info, work->info, work->count * (int64_t)sizeof *info));
    for (int item = 0; item < work->count && !found; item++)
        found = info[item] != 0;
    free(info);
    return found;
}

double worst_residual(const batched_work *work) {
    double worst = has_failure(work) ? (double)INFINITY : 0;
    for (int sample = 0; sample < SAMPLES; sample++)
        worst = worse(worst, residual_of(work, (work->count - 1) * sample / (SAMPLES - 1)));
    return worst;
}
