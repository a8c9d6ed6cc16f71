/* Reduces a tile of Jacobian rows to a system. */
#include "linalg/cpu/packed_vectors.h"
#include "optim/cpu/worker.h"

/* A vector of the width that the processor has, so that the sums below stay in its registers. */
#if defined(__AVX512F__)
typedef real native __attribute__((vector_size(64), aligned(sizeof(real)), may_alias));
#elif defined(__AVX__)
typedef real native __attribute__((vector_size(32), aligned(sizeof(real)), may_alias));
#else
typedef real native __attribute__((vector_size(16), aligned(sizeof(real)), may_alias));
#endif
enum { NATIVES = VECTOR_BYTES / sizeof(native) };

/* The products of columns i, i + 1 with columns j, j + 1: one load for each multiplication. */
static void sum_block(worker *w, int i, int j, int rows) {
    tile_view views[4];
    for (int k = 0; k < 4; k++)
        views[k] = w->views[smaller((k < 2 ? i : j) + k % 2, w->n)];
    native sums[2][2][NATIVES] = {0};
    for (int row = 0; row < rows; row++) {
        UNROLL
        for (int v = 0; v < NATIVES; v++) {
            native loaded[4];
            UNROLL
            for (int k = 0; k < 4; k++)
                loaded[k] = ((const native *)(views[k].values + row * views[k].step))[v];
            UNROLL
            for (int k = 0; k < 4; k++)
                sums[k / 2][k % 2][v] += loaded[k / 2] * loaded[2 + k % 2];
        }
    }
    UNROLL
    for (int k = 0; k < 4; k++) {
        const int row = i + k / 2, column = j + k % 2;
        if (row > column || column > w->n)
            continue;
        UNROLL
        for (int v = 0; v < NATIVES; v++)
            ((native *)(w->lane_sums + (ptrdiff_t)AT(row, column) * LANES))[v] += sums[k / 2][k % 2][v];
    }
}

void sum_products(worker *w, int rows) {
    real *costs = w->lane_sums + (ptrdiff_t)AT(w->n, w->n) * LANES;
    for (int lane = 0; reweighs(w->job) && lane < LANES; lane++) {
        w->losses[lane] += costs[lane];
        w->lane_sums[PULL(w->n) * LANES + lane] += w->pulls[lane];
    }
    for (int j = 0; j <= w->n; j += 2)
        for (int i = 0; i <= j; i += 2)
            sum_block(w, i, j, rows);
    if (reweighs(w->job))
        copy_reals(LANES, costs, w->losses);
}

void rotate_tile(worker *w, const fit_progress *fit, int count, bool is_one_of_several) {
    const int n = w->n, rows = (int)divide_up(count, LANES);
    const ptrdiff_t padded = (ptrdiff_t)rows * LANES;
    for (int j = 0; j <= n; j++) {
        const tile_view view = w->views[j];
        const real factor = j < n ? *machine_factors(&w->careful, j) : 1;
        real *column = w->columns + j * padded;
        for (int row = 0; row < rows; row++)
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++)
                column[row * LANES + lane] = factor * view.values[row * view.step + lane];
        if (j < n && is_fixed(fit, j))
            fill_reals(count, column, 0);
    }
    const real *residuals = w->columns + n * padded;
    if (!reweighs(w->job))
        w->totals[AT(n, n)] += (double)dot_product(count, residuals, residuals);
    for (int lane = 0; reweighs(w->job) && lane < smaller(count, LANES); lane++) {
        w->totals[AT(n, n)] += (double)w->losses[lane];
        w->totals[PULL(n)] += (double)w->pulls[lane];
    }
    if (w->lapack_space && !is_one_of_several)
        wide_add_block(n, w->triangle, count, w->columns, (int)padded, w->lapack_space);
    else
        triangle_add_block(n, w->triangle, count, w->columns, padded, w->row);
}
