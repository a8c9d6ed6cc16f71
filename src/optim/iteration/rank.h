/* Decides which columns of a triangle are combinations of earlier ones, as far as rounding lets anyone tell. */
#ifndef OPTGPU_OPTIM_ITERATION_RANK_H
#define OPTGPU_OPTIM_ITERATION_RANK_H

#include "optim/iteration/loss.h"

/* A pivot this many times its rounding error leaves no doubt. */
#define CLEAR_PIVOT 64
#define CLEAR_COSINE BY_PRECISION(1e-5, 5e-4)

#ifndef KERNEL_PRELUDE
/* The errors of finite differences are only estimates. */
#define MARGIN_FOR_DIFFERENCES 2

/* `row` holds the coefficients that cancel column j. */
INLINE real pivot_error_of_differences(const fit_progress *fit, int j) {
    if (fit->jacobian_error == 0)
        return 0;
    real error = fit->column_errors[j] * fit->lengths[j];
    for (int i = 0; i < j; i++)
        error += fit->column_errors[i] * fabs(fit->row[i]);
    return MARGIN_FOR_DIFFERENCES * error;
}

/* Whether a pivot that sums can resolve may yet be only an error in the Jacobian. */
INLINE bool has_coarse_columns(const fit_progress *fit) {
    const real doubt = 4 * CLEAR_PIVOT * MARGIN_FOR_DIFFERENCES * fit->jacobian_error;
    return doubt > 0 && sums_suffice(1, doubt * doubt);
}
#endif

/* The pivot that rounding could leave of a dependent column j. It grows with the length of everything that
 * has to cancel. It leaves the coefficients of that in `row`. */
INLINE real pivot_rounding(fit_progress *fit, int j) {
    real cancelled = 0;
    if (!DONE_IF_WIDE(j, cancelled = express_by_columns(fit->tried, fit->lengths, j, fit->row)))
        cancelled = triangle_express_column(fit->tried, fit->lengths, j, fit->row);
    real rounding = MODEL_EPSILON(fit) * real_min(1 + fit->root_points / 2, 32) * cancelled;
    (void)ON_HOST(rounding += pivot_error_of_differences(fit, j));
    return rounding;
}

/* The most that moving any one parameter would gain. */
INLINE real greatest_single_gain(int n, const fit_progress *fit) {
    real greatest = 0;
    UNROLL_IN_KERNEL
    for (int j = 0; j < n; j++)
        greatest = real_max(greatest, fabs(triangle_slope(n, fit->tried, j, fit->lengths[j])));
    return greatest * greatest;
}

/* A direction that explains far more of the residual than any one point does may be real, however short its
 * pivot. But a factorization's errors can be smooth and resemble a misfit, so the steps must bear it out. It
 * waits until the other directions are done, or their gain would hide its failure. The test needs r'r. */
INLINE bool explains_residual(int n, const fit_progress *fit, int j) {
    if (LOSS_OF(fit) != LOSS_SQUARES || fit->short_pivots != PIVOTS_TRUSTED)
        return false;
    real unexplained = fit->tried[AT(n, n)];
    UNROLL_IN_KERNEL
    for (int i = 0; i <= j; i++)
        unexplained -= fit->tried[AT(i, n)] * fit->tried[AT(i, n)];
    const real explained = fit->tried[AT(j, n)] * fit->tried[AT(j, n)];
    const real freedom = fit->root_points * fit->root_points - (real)(j + 1);
    /* The bound is that of an F test which chance passes about once in a million. */
    return freedom > 3 && explained * (freedom - 3) > (30 + 1000 * quick_reciprocal(freedom)) * unexplained &&
           explained > 1024 * (REAL_EPSILON * fit->data_size) * (REAL_EPSILON * fit->data_size) &&
           explained > 64 * greatest_single_gain(n, fit);
}

/* Behind columns that nearly cancel, a sound one's pivot may look like rounding. Its own slope shows that it is
 * not. */
INLINE bool has_clear_slope(int n, const fit_progress *fit, int j) {
    const real slope = fit->tried[AT(j, j)] * quick_reciprocal(fit->lengths[j]) * fit->tried[AT(j, n)];
    return slope * slope > CLEAR_COSINE * CLEAR_COSINE * tried_cost_of_inliers(n, fit);
}

/* Empties the row of each dependent column in `tried`, given `lengths`. Returns the rank. */
RARE int drop_dependent_columns(int n, fit_progress *fit) {
    int clear_rank = 0;
    for (int rank = n, next = 0;; rank--) {
        int dependent = n;
        UNROLL_IN_KERNEL
        for (int j = 0; j < n; j++) {
            if (j < next || dependent < n)
                continue;
            const real pivot = fit->tried[AT(j, j)], rounding = pivot_rounding(fit, j);
            clear_rank += pivot > CLEAR_PIVOT * rounding;
            if (pivot <= REAL_MIN ||
                (pivot <= rounding && !explains_residual(n, fit, j) && !has_clear_slope(n, fit, j)))
                dependent = j;
        }
        if (dependent == n) {
            fit->greatest_rank = clear_rank > fit->greatest_rank ? clear_rank : fit->greatest_rank;
            return rank;
        }
        triangle_empty_row(n, fit->tried, dependent, fit->row);
        next = dependent + 1;
    }
}

#endif
