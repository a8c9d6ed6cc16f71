#include "linalg/condition.h"

#include "linalg/cpu/lapack.h"
#include "linalg/kernel/noise.h"
#include "linalg/products.h"
#include "linalg/survey.h"

#include <math.h>

/* Up to here the whole inverse costs about as much as an estimate. */
enum { LARGEST_FOR_EXACT_NORM = 64 };

static void solve_with_both(linalg_work *work, dense first, dense second, dense b) {
    if (has_elements(first))
        optgpu_solve_left(work, first, b);
    if (has_elements(second))
        optgpu_solve_left(work, second, b);
}

static double exact_norm(linalg_work *work, dense first, dense second) {
    const dense inverse = optgpu_new_like(work, first, first.rows, first.rows);
    fill(work, inverse, AS_IDENTITY);
    solve_with_both(work, first, second, inverse);
    return optgpu_one_norm(work, inverse);
}

/* Changing the signs of the inverse's columns keeps its norm, but gives the estimator another start. */
static double estimated_norm(linalg_work *work, dense first, dense second, bool flips_signs) {
    const int64_t n = first.rows;
    const dense solved = optgpu_new_like(work, first, n, 1);
    norm_estimator estimator = optgpu_start_estimator(work, n);
    double *signs = HOST_ARRAY(work, double, n);
    for (int64_t i = 0; signs && i < n; i++)
        signs[i] = flips_signs && noise_at(1, i) < 0 ? -1 : 1;
    const dense x = column_at(estimator.x, n);
    while (work->status == OPTGPU_OK && optgpu_estimator_asks(&estimator)) {
        const bool transposes = estimator.wants_transpose;
        scale_columns(work, transposed(x), transposes ? NULL : signs);
        move(work, solved, x);
        solve_with_both(work, transposes ? transposed(second) : first, transposes ? transposed(first) : second,
                        solved);
        move(work, x, solved);
        scale_columns(work, transposed(x), transposes ? signs : NULL);
        if (!isfinite(optgpu_largest_element(work, x)))
            return (double)INFINITY;
    }
    return estimator.estimate;
}

double optgpu_inverse_norm(linalg_work *work, dense first, dense second) {
    const double norm = first.rows <= LARGEST_FOR_EXACT_NORM ? exact_norm(work, first, second)
                                                             : fmax(estimated_norm(work, first, second, false),
                                                                    estimated_norm(work, first, second, true));
    return isnan(norm) ? (double)INFINITY : norm;
}
