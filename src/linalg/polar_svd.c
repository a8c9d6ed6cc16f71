/* P comes from the dynamically weighted Halley iteration (Nakatsukasa, Bai and Gygi, 2010), which takes all
 * singular values above rounding to 1 in six or seven steps. cuSOLVER's gesvdp does the same, but shifts the
 * values of a nearly singular matrix; here the vectors of those that were left behind are completed instead. */
#include "linalg/polar_svd.h"

#include "linalg/factorizer.h"
#include "linalg/products.h"
#include "linalg/survey.h"

#include <math.h>

/* One pass of Cholesky QR loses this many roundings at most. */
enum { MOST_SQUARED_CONDITION = 100 };

/* A step maps each singular value x to x (a + b x^2) / (1 + c x^2). */
typedef struct {
    double a, b, c;
} halley_weights;

/* The best for values from `least` to 1. */
static halley_weights weights_for(double least) {
    const double square = least * least, d = cbrt(4 * (1 - square) / (square * square)), root = sqrt(1 + d);
    const double a = root + sqrt(8 - 4 * d + 8 * (2 - square) / (square * root)) / 2, b = (a - 1) * (a - 1) / 4;
    return (halley_weights){a, b, a + b - 1};
}

/* What sums and factorizations of this size lose. */
static double rounding_in(dense a) { return 2 * (4 + sqrt((double)a.rows)) * epsilon_of(a.type); }

/* Cholesky QR of a matrix whose singular values lie between 1 and sqrt(top). Knowing them, it need not look. */
static bool orthonormalise(linalg_work *work, dense q, dense l, double top) {
    for (double squared_condition = top;; top = 1) {
        const bool needs_shift = squared_condition * rounding_in(l) > 0.1;
        fill(work, l, AS_IDENTITY);
        optgpu_multiply_gram(work, 1, q, needs_shift ? top * rounding_in(l) : 0, l);
        if (optgpu_factorizer_for(work, l)->cholesky(work, l) < l.rows)
            return false;
        solve_right(work, q, transposed(l));
        if (squared_condition <= MOST_SQUARED_CONDITION)
            return true;
        squared_condition = needs_shift ? 2 * squared_condition * rounding_in(l) : 2;
    }
}

/* x starts with a Frobenius norm of 1. */
static bool iterate_to_polar_factor(linalg_work *work, dense x) {
    const int64_t m = x.rows, n = x.columns;
    const dense stacked = optgpu_new_like(work, x, m + n, n),
                l = in_form(optgpu_new_like(work, x, n, n), AS_LOWER);
    const dense upper = rows_of(stacked, 0, m), lower = rows_of(stacked, m, m + n);
    for (double least = epsilon_of(x.type) / 8; least < 1 - 2 * epsilon_of(x.type);) {
        const halley_weights w = weights_for(least);
        optgpu_move_scaled(work, upper, x, sqrt(w.c));
        fill(work, lower, AS_IDENTITY);
        if (!orthonormalise(work, stacked, l, 1 + w.c))
            return false;
        optgpu_multiply(work, (w.a - w.b / w.c) / sqrt(w.c), upper, transposed(lower), w.b / w.c, x);
        least *= (w.a + w.b * least * least) / (1 + w.c * least * least);
    }
    return isfinite(optgpu_largest_element(work, x));
}

/* Returns the eigenvectors of H. Those of -H come in the order of falling singular values. */
static dense diagonalise(linalg_work *work, dense a, dense p, dense s) {
    const dense h = optgpu_new_like(work, a, a.columns, a.columns);
    optgpu_multiply(work, -0.5, transposed(p), a, 0, h);
    optgpu_multiply(work, -0.5, transposed(a), p, 1, h);
    const dense v = optgpu_copy_for_iteration(work, SYMMETRIC_EIGEN, h);
    optgpu_factorizer_for(work, v)->symmetric_eigen(work, v, s, true);
    for (int64_t j = 0; j < s.rows && work->status == OPTGPU_OK; j++)
        set_value(s, j, 0, value_at(s, j, 0) < 0 ? -value_at(s, j, 0) : 0);
    move(work, h, v);
    return h;
}

static bool is_orthonormal(linalg_work *work, dense q) {
    const scratch_block *kept = work->scratch;
    const dense departure = in_form(optgpu_new_like(work, q, q.columns, q.columns), AS_UPPER);
    fill(work, departure, AS_IDENTITY);
    optgpu_multiply_gram(work, -1, q, 1, departure);
    const double norm = optgpu_frobenius_norm(work, departure);
    optgpu_release_scratch(work, kept);
    return norm <= rounding_in(q) * sqrt((double)q.columns);
}

/* QR keeps the leading columns, which are orthonormal already, except for their signs. */
static void complete_vectors(linalg_work *work, dense u, dense v) {
    const dense thin = columns_of(u, 0, v.columns), tau = new_on_host(work, u.type, v.columns, 1);
    optgpu_factorizer_for(work, u)->qr(work, thin, tau);
    scale_columns(work, v, optgpu_diagonal_signs(work, thin));
    fill(work, corner_of(u, v.columns), AS_ZEROS);
    fill(work, in_form(u, AS_UPPER), AS_ZEROS);
    optgpu_factorizer_for(work, u)->form_q(work, u, tau);
}

bool optgpu_polar_svd(linalg_work *work, dense a, dense s, dense u, dense vt) {
    const double norm = optgpu_frobenius_norm(work, a);
    const dense p = optgpu_new_like(work, a, a.rows, a.columns);
    optgpu_move_scaled(work, p, a, norm > 0 ? 1 / norm : 1);
    const scratch_block *kept = work->scratch;
    if (!iterate_to_polar_factor(work, p))
        return false;
    optgpu_release_scratch(work, kept);
    const dense v = diagonalise(work, a, p, s);
    u = has_elements(u) ? u : optgpu_new_like(work, a, a.rows, a.columns);
    optgpu_multiply(work, 1, p, v, 0, columns_of(u, 0, a.columns));
    if (u.columns > a.columns || !is_orthonormal(work, u))
        complete_vectors(work, u, v);
    move(work, vt, transposed(v));
    if (!is_orthonormal(work, v))
        return false;
    const dense values = host_copy(work, OPTGPU_F64, s), residual = p;
    scale_columns(work, v, (const void *)values.base);
    move(work, residual, a);
    optgpu_multiply(work, -1, columns_of(u, 0, a.columns), transposed(v), 1, residual);
    return optgpu_frobenius_norm(work, residual) <= rounding_in(a) * norm && work->status == OPTGPU_OK;
}
