#include "linalg/gpu/hybrid.h"

#include "linalg/cpu/lapack.h"
#include "linalg/move.h"
#include "linalg/order.h"
#include "linalg/products.h"

enum { PANEL = 64 };

static int64_t left_half(int64_t columns) { return round_up(columns / 2, PANEL); }

static void exchange_rows(linalg_work *work, dense a, const int64_t *pivots, int64_t count) {
    const scratch_block *kept = work->scratch;
    optgpu_reorder_rows(work, a, optgpu_order_after(work, pivots, count, a.rows));
    optgpu_release_scratch(work, kept);
}

/* Halving makes most of the work a few large products. */
static void lu(linalg_work *work, dense a, int64_t *pivots) {
    const scratch_block *kept = work->scratch;
    const int64_t steps = shorter_side(a), split = steps > PANEL ? left_half(steps) : steps;
    const dense left = columns_of(a, 0, split), right = columns_of(a, split, a.columns);
    if (split > PANEL) {
        lu(work, left, pivots);
    } else {
        const dense panel = host_copy(work, a.type, left);
        optgpu_lapack.lu(work, panel, pivots);
        move(work, left, panel);
    }
    optgpu_release_scratch(work, kept);
    if (!has_elements(right))
        return;
    exchange_rows(work, right, pivots, split);
    optgpu_solve_left(work, in_form(rows_of(left, 0, split), AS_UNIT_LOWER), rows_of(right, 0, split));
    if (split == steps)
        return;
    optgpu_multiply(work, -1, rows_of(left, split, a.rows), rows_of(right, 0, split), 1, corner_of(a, split));
    lu(work, corner_of(a, split), pivots + split);
    exchange_rows(work, rows_of(left, split, a.rows), pivots + split, steps - split);
    for (int64_t i = split; i < steps && work->status == OPTGPU_OK; i++)
        pivots[i] += split;
}

static int64_t cholesky(linalg_work *work, dense a) {
    a = in_form(a, AS_LOWER);
    if (a.rows <= PANEL) {
        const scratch_block *kept = work->scratch;
        const dense core = host_copy(work, a.type, a);
        const int64_t positive = optgpu_lapack.cholesky(work, core);
        move(work, a, core);
        optgpu_release_scratch(work, kept);
        return positive;
    }
    const int64_t split = left_half(a.rows);
    const dense top = block_of(a, 0, 0, split, split), below = block_of(a, split, 0, a.rows - split, split);
    const int64_t positive = cholesky(work, top);
    if (positive < split)
        return positive;
    solve_right(work, below, transposed(top));
    optgpu_multiply_gram(work, -1, transposed(below), 1, corner_of(a, split));
    return split + cholesky(work, corner_of(a, split));
}

/* A panel of reflectors, as I - V T V'. Its scratch is the caller's to release. */
typedef struct {
    dense v, t;
} block_reflector;

static block_reflector gather_reflectors(linalg_work *work, dense a, dense tau, int64_t first) {
    const int64_t count = smaller(PANEL, tau.rows - first);
    const dense v = copy_like(work, a, in_form(columns_of(corner_of(a, first), 0, count), AS_UNIT_LOWER));
    const dense products = in_form(optgpu_new_like(work, a, count, count), AS_UPPER);
    optgpu_multiply_gram(work, 1, v, 0, products);
    const dense t = host_copy(work, OPTGPU_F64, products);
    for (int64_t j = 0; j < count && work->status == OPTGPU_OK; j++) {
        const double factor = value_at(tau, first + j, 0);
        for (int64_t i = 0; i < j; i++) {
            double sum = 0;
            for (int64_t k = i; k < j; k++)
                sum += *cell(t, i, k) * *cell(t, k, j);
            *cell(t, i, j) = -factor * sum;
        }
        *cell(t, j, j) = factor;
    }
    return (block_reflector){v, t};
}

static void reflect(linalg_work *work, block_reflector block, bool transposes, dense c) {
    const dense projected = optgpu_new_like(work, c, block.v.columns, c.columns);
    const dense weighted = optgpu_new_like(work, c, block.v.columns, c.columns);
    optgpu_multiply(work, 1, transposed(block.v), c, 0, projected);
    optgpu_multiply(work, 1, transposes ? transposed(block.t) : block.t, projected, 0, weighted);
    optgpu_multiply(work, -1, block.v, weighted, 1, c);
}

static void qr(linalg_work *work, dense a, dense tau) {
    const scratch_block *kept = work->scratch;
    for (int64_t first = 0; first < tau.rows; first += PANEL) {
        const int64_t count = smaller(PANEL, tau.rows - first);
        const dense rest = corner_of(a, first), panel = host_copy(work, a.type, columns_of(rest, 0, count));
        optgpu_lapack.qr(work, panel, rows_of(tau, first, first + count));
        move(work, columns_of(rest, 0, count), panel);
        if (count < rest.columns)
            reflect(work, gather_reflectors(work, a, tau, first), true, columns_of(rest, count, rest.columns));
        optgpu_release_scratch(work, kept);
    }
}

static void make_identity_columns(linalg_work *work, dense a, int64_t first, int64_t end) {
    fill(work, block_of(a, 0, first, first, end - first), AS_ZEROS);
    fill(work, block_of(a, first, first, a.rows - first, end - first), AS_IDENTITY);
}

static void form_q(linalg_work *work, dense a, dense tau) {
    const scratch_block *kept = work->scratch;
    make_identity_columns(work, a, tau.rows, a.columns);
    for (int64_t first = round_up(tau.rows, PANEL) - PANEL; first >= 0; first -= PANEL) {
        const block_reflector block = gather_reflectors(work, a, tau, first);
        make_identity_columns(work, a, first, first + block.v.columns);
        reflect(work, block, false, corner_of(a, first));
        optgpu_release_scratch(work, kept);
    }
}

static void apply_q(linalg_work *work, dense reflectors, dense tau, bool transposes, dense c) {
    const scratch_block *kept = work->scratch;
    const int64_t panels = divide_up(tau.rows, PANEL);
    for (int64_t step = 0; step < panels; step++) {
        const int64_t first = PANEL * (transposes ? step : panels - 1 - step);
        reflect(work, gather_reflectors(work, reflectors, tau, first), transposes, rows_of(c, first, c.rows));
        optgpu_release_scratch(work, kept);
    }
}

const factorizer optgpu_hybrid = {
    .lu = lu, .cholesky = cholesky, .qr = qr, .form_q = form_q, .apply_q = apply_q};
