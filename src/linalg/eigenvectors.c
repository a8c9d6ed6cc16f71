/* Balancing a matrix sharpens its eigenvalues, but undoing it can ruin their vectors. Those are then found
 * anew, by inverse iteration. Only if that fails too are the eigenvalues themselves in doubt. */
#include "linalg/eigenvectors.h"

#include "linalg/cpu/lapack.h"
#include "linalg/products.h"
#include "linalg/survey.h"

#include <math.h>

/* The matrix W for which A V = V W, with a block for each conjugate pair. */
static dense blocks_of(linalg_work *work, dense values) {
    const dense blocks = optgpu_new_like(work, values, values.rows, values.rows);
    fill(work, blocks, AS_ZEROS);
    for (int64_t i = 0; i < values.rows && work->status == OPTGPU_OK; i++) {
        const double imaginary = value_at(values, i, 1);
        set_value(blocks, i, i, value_at(values, i, 0));
        if (imaginary > 0 && i + 1 < values.rows) {
            set_value(blocks, i, i + 1, imaginary);
            set_value(blocks, i + 1, i, -imaginary);
        }
    }
    return blocks;
}

/* Marks each right eigenvector, or the first of a pair, whose residual exceeds this many roundings. Returns
 * NULL if there is none. */
static const bool *find_poor(linalg_work *work, dense a, dense values, dense vectors, double roundings) {
    const dense residual = optgpu_new_like(work, vectors, a.rows, a.rows);
    optgpu_multiply(work, 1, a, vectors, 0, residual);
    optgpu_multiply(work, -1, vectors, blocks_of(work, values), 1, residual);
    const double limit = roundings * epsilon_of(a.type) * optgpu_one_norm(work, a);
    const double *errors = optgpu_survey(work, residual, 1).sums, *sizes = optgpu_survey(work, vectors, 1).sums;
    bool *is_poor = HOST_ARRAY(work, bool, a.rows), any = false;
    for (int64_t j = 0, last = 0; is_poor && j < a.rows; j = last + 1) {
        last = smaller(j + (value_at(values, j, 1) > 0), a.rows - 1);
        const double size = sizes[j] + sizes[last];
        is_poor[last] = false;
        is_poor[j] = !(size > 0 && errors[j] + errors[last] <= limit * size);
        any |= is_poor[j];
    }
    return any ? is_poor : NULL;
}

/* `found` has only the marked vectors, side by side. */
static void replace_marked(linalg_work *work, dense vectors, dense found, dense values, const bool *is_marked) {
    for (int64_t j = 0, next = 0; j < vectors.columns && work->status == OPTGPU_OK; j++) {
        if (!is_marked[j])
            continue;
        const int64_t width = 1 + (value_at(values, j, 1) > 0);
        const dense vector = columns_of(found, next, next + width);
        optgpu_move_scaled(work, columns_of(vectors, j, j + width), vector,
                           1 / optgpu_frobenius_norm(work, vector));
        next += width;
    }
}

/* Returns whether the right eigenvectors are good in the end. */
static bool repair_right(linalg_work *work, dense a, dense values, dense vectors) {
    const bool *is_poor = find_poor(work, a, values, vectors, 8 + sqrt((double)a.rows));
    if (!is_poor)
        return true;
    const dense found = optgpu_inverse_iteration(work, host_copy(work, a.type, a), values, is_poor);
    replace_marked(work, vectors, found, values, is_poor);
    return !find_poor(work, a, values, vectors, 8 + 8 * (double)a.rows);
}

/* A left eigenvector is the conjugate of a right one of A'. */
static bool repair_left(linalg_work *work, dense a, dense values, dense vectors) {
    double *signs = HOST_ARRAY(work, double, a.rows);
    for (int64_t j = 0; signs && j < a.rows; j++)
        signs[j] = value_at(values, j, 1) < 0 ? -1 : 1;
    scale_columns(work, vectors, signs);
    const bool is_good = repair_right(work, transposed(a), values, vectors);
    scale_columns(work, vectors, signs);
    return is_good;
}

void optgpu_find_eigenvectors(linalg_work *work, dense a, dense values, dense vl, dense vr) {
    dense left = optgpu_new_like(work, a, vl.rows, vl.rows), right = optgpu_new_like(work, a, vr.rows, vr.rows);
    optgpu_factorizer_for(work, a)->general_eigen(work, copy_like(work, a, a), values, left, right);
    if ((has_elements(right) && !repair_right(work, a, values, right)) ||
        (has_elements(left) && !repair_left(work, a, values, left))) {
        left = new_on_host(work, a.type, vl.rows, vl.rows);
        right = new_on_host(work, a.type, vr.rows, vr.rows);
        optgpu_eigen_without_balancing(work, host_copy(work, a.type, a), values, left, right);
    }
    move(work, vl, left);
    move(work, vr, right);
}
