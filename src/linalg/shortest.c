/* With V's rows in a suitable order, the solutions are x + [-T; I] z for any z. */
#include "linalg/shortest.h"

#include "linalg/cpu/lapack.h"
#include "linalg/move.h"
#include "linalg/pivots.h"
#include "linalg/products.h"
#include "linalg/survey.h"

#include <math.h>
#include <stdlib.h>

/* Rounding errors couple unrelated columns. Under very unequal weights it would pay to exploit that. */
static dense null_space(linalg_work *work, dense v, double noise) {
    const int64_t n = v.rows, rank = v.columns;
    const dense lu = copy_like(work, v, v), ordered = optgpu_new_like(work, v, n, n - rank);
    int64_t *pivots = HOST_ARRAY(work, int64_t, rank);
    optgpu_lapack.lu(work, lu, pivots);
    const dense couplings = rows_of(ordered, 0, rank), null = optgpu_new_like(work, v, n, n - rank);
    optgpu_move_scaled(work, couplings, transposed(rows_of(lu, rank, n)), -1);
    optgpu_solve_left(work, transposed(in_form(rows_of(lu, 0, rank), AS_UNIT_LOWER)), couplings);
    fill(work, rows_of(ordered, rank, n), AS_IDENTITY);
    for (int64_t j = 0; j < couplings.columns && work->status == OPTGPU_OK; j++)
        for (int64_t i = 0; i < rank; i++)
            *cell(couplings, i, j) *= fabs(*cell(couplings, i, j)) > noise;
    const int64_t *order = inverse_order(work, order_after(work, pivots, rank, n), n);
    optgpu_move_with(work, null, ordered, (move_options){.row_order = order});
    return null;
}

static int by_falling_size(const void *a, const void *b, void *sizes) {
    const int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;
    const double first = ((const double *)sizes)[i], second = ((const double *)sizes)[j];
    return first != second ? (first < second) - (first > second) : (i > j) - (i < j);
}

/* Pivoted QR is accurate in every row of a weighted problem if the largest rows come first. */
static dense weighted_fit(linalg_work *work, dense a, dense b, const double *weights) {
    const dense unsorted[] = {copy_like(work, a, a), copy_like(work, b, b)};
    dense sorted[2];
    for (int i = 0; i < 2; i++)
        scale_columns(work, transposed(unsorted[i]), weights);
    double *sizes = optgpu_survey(work, transposed(unsorted[0]), 1).largest;
    int64_t *order = order_after(work, NULL, 0, a.rows);
    if (order)
        qsort_r(order, (size_t)a.rows, sizeof *order, by_falling_size, sizes);
    for (int i = 0; i < 2; i++) {
        sorted[i] = optgpu_new_like(work, a, a.rows, unsorted[i].columns);
        optgpu_move_with(work, sorted[i], unsorted[i], (move_options){.row_order = order});
    }
    optgpu_solve_with_pivoted_qr(work, sorted[0], sorted[1]);
    return rows_of(sorted[1], 0, a.columns);
}

void optgpu_shorten_solutions(linalg_work *work, dense v, const double *weights, double noise, dense x) {
    const dense null = null_space(work, v, noise), shorter = copy_like(work, x, x);
    optgpu_multiply(work, -1, null, weighted_fit(work, null, x, weights), 1, shorter);
    const double *before = optgpu_survey(work, x, 1).largest, *after = optgpu_survey(work, shorter, 1).largest;
    /* Larger terms would cancel in A x, and cost half the digits of its residual. */
    for (int64_t j = 0; j < x.columns && work->status == OPTGPU_OK; j++)
        if (after[j] * sqrt(noise) <= before[j])
            move(work, columns_of(x, j, j + 1), columns_of(shorter, j, j + 1));
}
