/* With V's rows in a suitable order, the solutions are x + [-T; I] z for any z. */
#include "linalg/shortest.h"

#include "linalg/cpu/lapack.h"
#include "linalg/move.h"
#include "linalg/order.h"
#include "linalg/products.h"
#include "linalg/survey.h"

#include <math.h>

/* Rounding errors couple unrelated columns. Under very unequal weights it would pay to exploit that. */
static dense null_space(linalg_work *work, dense v, double noise) {
    const int64_t n = v.rows, rank = v.columns;
    const dense lu = copy_like(work, v, v), null = optgpu_new_like(work, v, n, n - rank);
    int64_t *pivots = HOST_ARRAY(work, int64_t, rank);
    optgpu_lapack.lu(work, lu, pivots);
    const dense couplings = rows_of(null, 0, rank);
    optgpu_move_scaled(work, couplings, transposed(rows_of(lu, rank, n)), -1);
    optgpu_solve_left(work, transposed(in_form(rows_of(lu, 0, rank), AS_UNIT_LOWER)), couplings);
    fill(work, rows_of(null, rank, n), AS_IDENTITY);
    for (int64_t j = 0; j < couplings.columns && work->status == OPTGPU_OK; j++)
        for (int64_t i = 0; i < rank; i++)
            *cell(couplings, i, j) *= fabs(*cell(couplings, i, j)) > noise;
    optgpu_reorder_rows(work, null, optgpu_inverse_order(work, optgpu_order_after(work, pivots, rank, n), n));
    return null;
}

/* Pivoted QR is accurate in every row of a weighted problem if the largest rows come first. */
static dense weighted_fit(linalg_work *work, dense a, dense b, const double *weights) {
    a = copy_like(work, a, a);
    b = copy_like(work, b, b);
    scale_columns(work, transposed(a), weights);
    scale_columns(work, transposed(b), weights);
    const dense sizes = column_at(optgpu_survey(work, transposed(a), 1).largest, a.rows);
    optgpu_move_scaled(work, sizes, sizes, -1);
    const int64_t *order = optgpu_ascending_order(work, (const void *)sizes.base, a.rows);
    optgpu_reorder_rows(work, a, order);
    optgpu_reorder_rows(work, b, order);
    optgpu_solve_with_pivoted_qr(work, a, b);
    return rows_of(b, 0, a.columns);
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
