#include "linalg/shortest.h"

#include "linalg/cpu/lapack.h"
#include "linalg/order.h"
#include "linalg/products.h"
#include "linalg/survey.h"

#include <math.h>

/* How much more than its own rounding a shorter solution may add to the residual. */
enum { RESIDUAL_MARGIN = 4 };

/* A basis of V's columns with the identity among its rows. The other rows say how the dependent columns of the
 * matrix are made of the rest, and those below `least` are taken for rounding errors: with very unequal lengths
 * it would pay to exploit them. */
static dense reduced_basis(linalg_work *work, dense v, double least) {
    const int64_t n = v.rows, rank = v.columns;
    const dense basis = copy_like(work, v, v), top = rows_of(basis, 0, rank),
                couplings = rows_of(basis, rank, n);
    int64_t *pivots = HOST_ARRAY(work, int64_t, rank);
    optgpu_lapack.lu(work, basis, pivots);
    solve_right(work, couplings, in_form(top, AS_UNIT_LOWER));
    fill(work, top, AS_IDENTITY);
    for (int64_t j = 0; j < rank && work->status == OPTGPU_OK; j++)
        for (int64_t i = 0; i < couplings.rows; i++)
            *cell(couplings, i, j) *= fabs(*cell(couplings, i, j)) > least;
    optgpu_reorder_rows(work, basis, optgpu_inverse_order(work, optgpu_order_after(work, pivots, rank, n), n));
    return basis;
}

/* Among the vectors with x's products with the basis. Pivoted QR is accurate in every row of the weighted basis
 * if the largest rows come first. */
static dense shortest_equivalent(linalg_work *work, dense basis, const double *lengths, dense x) {
    const int64_t n = basis.rows, rank = basis.columns;
    const dense shortest = optgpu_new_like(work, x, n, x.columns), top = rows_of(shortest, 0, rank);
    fill(work, shortest, AS_ZEROS);
    optgpu_multiply(work, 1, transposed(basis), x, 0, top);
    scale_columns(work, transposed(basis), lengths);
    const dense sizes = column_at(optgpu_survey(work, transposed(basis), 1).largest, n);
    optgpu_move_scaled(work, sizes, sizes, -1);
    const int64_t *order = optgpu_ascending_order(work, (const void *)sizes.base, n);
    optgpu_reorder_rows(work, basis, order);
    const dense tau = optgpu_new_like(work, x, rank, 1);
    optgpu_reorder_rows(work, top, optgpu_pivoted_qr(work, basis, tau));
    optgpu_solve_left(work, transposed(in_form(rows_of(basis, 0, rank), AS_UPPER)), top);
    optgpu_lapack.apply_q(work, basis, tau, false, shortest);
    optgpu_reorder_rows(work, shortest, optgpu_inverse_order(work, order, n));
    scale_columns(work, transposed(shortest), lengths);
    return shortest;
}

/* The length of the scaled matrix times a column. */
static double image_length(linalg_work *work, deficient_problem problem, dense x) {
    const dense image = optgpu_new_like(work, x, problem.v.columns, 1);
    optgpu_multiply(work, 1, transposed(problem.v), x, 0, image);
    scale_columns(work, transposed(image), problem.s);
    return optgpu_frobenius_norm(work, image);
}

/* The other must solve the problem within rounding. Its terms may be larger and cancel, at a cost of half the
 * residual's digits or of little more than x has lost already. */
static bool keeps_residual(linalg_work *work, deficient_problem problem, dense x, dense other) {
    const scratch_block *kept = work->scratch;
    const dense change = copy_like(work, x, other);
    optgpu_multiply(work, -1, x, column_at(&(double){1}, 1), 1, change);
    const double rounding = problem.noise * problem.s[0];
    const double before = rounding * optgpu_frobenius_norm(work, x),
                 after = rounding * optgpu_frobenius_norm(work, other);
    const bool is_solution = image_length(work, problem, change) <= RESIDUAL_MARGIN * fmax(before, after);
    const bool is_precise =
        after <= sqrt(problem.noise) * image_length(work, problem, x) + RESIDUAL_MARGIN * before;
    optgpu_release_scratch(work, kept);
    return is_solution && is_precise;
}

void optgpu_shorten_solutions(linalg_work *work, deficient_problem problem, dense x) {
    /* V's error grows with the condition of what was kept, but so large a limit may drop a real coupling. */
    const double limits[] = {problem.noise, problem.noise * problem.s[0] / problem.s[problem.v.columns - 1]};
    const dense given = copy_like(work, x, x);
    for (int attempt = 0; attempt < COUNT_OF(limits); attempt++) {
        const dense basis = reduced_basis(work, problem.v, limits[attempt]);
        const dense shortest = shortest_equivalent(work, basis, problem.lengths, given);
        for (int64_t j = 0; j < x.columns && work->status == OPTGPU_OK; j++)
            if (keeps_residual(work, problem, columns_of(given, j, j + 1), columns_of(shortest, j, j + 1)))
                move(work, columns_of(x, j, j + 1), columns_of(shortest, j, j + 1));
    }
}
