#include "linalg/qr_factors.h"

#include "linalg/cholesky_qr.h"
#include "linalg/factorizer.h"
#include "linalg/move.h"
#include "linalg/products.h"

enum { FEWEST_ROWS = 256, FEWEST_ROWS_PER_COLUMN = 4, THIN_COLUMNS = 64, MOST_COLUMNS = 1024 };

/* The host's part of a pass grows with the cube of the width, so a wider matrix needs ever more rows. */
static bool suits_cholesky_qr(dense a, bool for_reflectors) {
    const int64_t n = a.columns;
    if (n <= THIN_COLUMNS)
        return a.rows >= larger(FEWEST_ROWS, FEWEST_ROWS_PER_COLUMN * n);
    return !for_reflectors && n <= MOST_COLUMNS && a.rows >= n * n * n / THIN_COLUMNS;
}

static bool has_reflectors(const qr_factors *f) { return has_elements(f->tau); }

static qr_factors by_reflectors(linalg_work *work, dense a, bool is_borrowed, const double *scales) {
    qr_factors f = {.basis = is_borrowed || a.by_rows ? copy_like(work, a, a) : a,
                    .tau = new_on_host(work, a.type, shorter_side(a), 1)};
    scale_columns(work, f.basis, scales);
    optgpu_factorizer_for(work, a)->qr(work, f.basis, f.tau);
    f.r = in_form(rows_of(f.basis, 0, f.tau.rows), AS_UPPER);
    return f;
}

static qr_factors by_cholesky(linalg_work *work, tall_factors *tall, qr_request request) {
    const bool is_done = optgpu_cholesky_qr(work, request.label, tall);
    qr_factors f = is_done ? (qr_factors){.basis = tall->basis, .last = tall->last, .r = tall->last}
                           : by_reflectors(work, tall->basis, tall->is_borrowed, NULL);
    const dense r = new_on_host(work, OPTGPU_F64, f.r.rows, f.r.rows);
    optgpu_multiply(work, 1, f.r, tall->r, 0, r);
    f.r = in_form(host_copy(work, work->type, r), AS_UPPER);
    return f;
}

qr_factors optgpu_factor_qr(linalg_work *work, dense a, qr_request request) {
    tall_factors tall = {.basis = at_hand(work, a)};
    tall.is_borrowed = request.keeps_input && tall.basis.base == a.base;
    qr_factors f;
    if (suits_cholesky_qr(a, request.for_reflectors)) {
        f = by_cholesky(work, &tall, request);
    } else {
        tall.scales = optgpu_moderating_factors(work, request.label, tall.basis, moderate_limit(a.type));
        f = by_reflectors(work, tall.basis, tall.is_borrowed, tall.scales);
    }
    if (tall.scales) {
        optgpu_unscale_columns(work, f.r, tall.scales);
        optgpu_require_no_overflow(work, "the length of a column", f.r);
    }
    return f;
}

void optgpu_make_q(linalg_work *work, qr_factors *f) {
    if (has_reflectors(f))
        optgpu_factorizer_for(work, f->basis)->form_q(work, f->basis, f->tau);
    else
        solve_right(work, f->basis, f->last);
}

/* Householder's vectors are the L of Q - S = L U, where the signs S keep each pivot away from 0. Then the
 * reflectors give Q S, so R becomes S R. This takes the top of Q to L and U, and fills tau. */
static void factor_with_signs(dense top, dense tau, dense r) {
    for (int64_t j = 0; j < top.rows; j++) {
        const double sign = *cell(top, j, j) < 0 ? 1 : -1, pivot = *cell(top, j, j) -= sign;
        set_value(tau, j, 0, -sign * pivot);
        for (int64_t i = j + 1; i < top.rows; i++)
            *cell(top, i, j) /= pivot;
        for (int64_t k = j + 1; k < top.rows; k++) {
            double *column = cell(top, 0, k);
            const double *multipliers = cell(top, 0, j), upper = column[j];
#pragma omp simd
            for (int64_t i = j + 1; i < top.rows; i++)
                column[i] -= multipliers[i] * upper;
        }
        for (int64_t k = j; k < top.rows; k++)
            set_value(r, j, k, sign * value_at(r, j, k));
    }
}

void optgpu_make_reflectors(linalg_work *work, qr_factors *f) {
    const int64_t n = shorter_side(f->basis);
    const dense top = rows_of(f->basis, 0, n);
    if (!has_reflectors(f)) {
        const dense lu = host_copy(work, OPTGPU_F64, top), divisor = optgpu_new_like(work, lu, n, n);
        solve_right(work, lu, f->last);
        f->tau = new_on_host(work, work->type, n, 1);
        if (work->status == OPTGPU_OK)
            factor_with_signs(lu, f->tau, f->r);
        optgpu_multiply(work, 1, in_form(lu, AS_UPPER), f->last, 0, divisor);
        solve_right(work, f->basis, in_form(divisor, AS_UPPER));
        move(work, top, lu);
    }
    move(work, in_form(top, AS_UPPER), f->r);
}

void optgpu_q_times(linalg_work *work, const qr_factors *f, dense c, dense to) {
    const int64_t n = c.rows;
    const bool overwrites_basis = to.base == f->basis.base;
    if (!has_reflectors(f)) {
        const dense weights = copy_like(work, c, c);
        optgpu_solve_left(work, f->last, weights);
        const dense room = overwrites_basis ? new_matrix(work, to.rows, to.columns) : optgpu_room_for(work, to);
        optgpu_multiply(work, 1, f->basis, weights, 0, room);
        move(work, to, room);
        return;
    }
    const dense room =
        overwrites_basis ? new_matrix(work, to.rows, to.columns) : column_major_room_for(work, to);
    fill(work, room, to.columns > c.columns ? AS_IDENTITY : AS_ZEROS);
    move(work, block_of(room, 0, 0, n, c.columns), c);
    optgpu_factorizer_for(work, room)->apply_q(work, column_major(work, f->basis), f->tau, false, room);
    move(work, to, room);
}

/* A heavy row of B would magnify Q's rounding errors, so what the first projection leaves is projected too. */
static dense project_twice(linalg_work *work, const qr_factors *f, dense b) {
    const int64_t n = f->basis.columns;
    const dense inverse = optgpu_new_like(work, f->last, n, n);
    fill(work, inverse, AS_IDENTITY);
    optgpu_solve_left(work, f->last, inverse);
    const dense to_q = at_hand(work, inverse);
    const dense products = new_matrix(work, n, b.columns), between = new_matrix(work, n, b.columns);
    optgpu_multiply(work, 1, transposed(f->basis), b, 0, between);
    optgpu_multiply(work, 1, transposed(to_q), between, 0, products);
    optgpu_multiply(work, 1, to_q, products, 0, between);
    optgpu_multiply(work, -1, f->basis, between, 1, b);
    optgpu_multiply(work, 1, transposed(f->basis), b, 0, between);
    optgpu_multiply(work, 1, transposed(to_q), between, 1, products);
    return products;
}

dense optgpu_q_transposed_times(linalg_work *work, const qr_factors *f, dense b) {
    if (!has_reflectors(f))
        return project_twice(work, f, b);
    if (has_elements(b))
        optgpu_factorizer_for(work, b)->apply_q(work, f->basis, f->tau, true, b);
    return rows_of(b, 0, f->basis.columns);
}
