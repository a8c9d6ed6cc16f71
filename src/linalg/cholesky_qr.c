/* Dividing A by the Cholesky factor of A'A + shift is backward stable, and takes the condition number to about
 * sqrt(shift) times what it was. Passes repeat until A'A itself shows that the columns are nearly orthogonal.
 * Only then is an unshifted factor good enough to make them orthonormal. */
#include "linalg/cholesky_qr.h"

#include "linalg/cpu/lapack.h"
#include "linalg/move.h"
#include "linalg/products.h"

#include <math.h>

enum { MOST_PASSES = 8 };

/* Of the cosines between columns, in the Frobenius norm. It keeps the condition number below 2. */
#define MOST_DEPARTURE 0.5

/* A column whose share in every column of the matrix is this far below rounding says nothing about it. */
#define NEGLIGIBLE_ROUNDINGS 0.0625

typedef struct {
    tall_factors *f;
    int64_t n;
    dense sums, cosines; /* upper triangles, where the work computes and on the host */
    double *lengths, *first_lengths;
    bool *is_noise;
} passes;

static void own_basis(linalg_work *work, tall_factors *f) {
    if (f->is_borrowed)
        f->basis = optgpu_duplicate(work, f->basis);
    f->is_borrowed = false;
}

static void measure_columns(linalg_work *work, passes *p) {
    optgpu_multiply_gram(work, 1, p->f->basis, 0, in_form(p->sums, AS_UPPER));
    move(work, p->cosines, p->sums);
    for (int64_t j = 0; j < p->n && work->status == OPTGPU_OK; j++) {
        p->lengths[j] = sqrt(*cell(p->cosines, j, j));
        for (int64_t i = 0; i <= j; i++)
            *cell(p->cosines, i, j) /= p->lengths[i] * p->lengths[j];
    }
}

/* The sums reveal NaN and extreme values, so an ordinary matrix needs no pass for its check. */
static void measure_input(linalg_work *work, array_label label, passes *p) {
    measure_columns(work, p);
    const double limit = moderate_limit(work->type);
    bool is_moderate = true;
    for (int64_t j = 0; j < p->n && work->status == OPTGPU_OK; j++)
        is_moderate &= p->lengths[j] >= 1 / limit && p->lengths[j] <= limit;
    p->f->scales = is_moderate ? NULL : optgpu_moderating_factors(work, label, p->f->basis, limit);
    if (p->f->scales) {
        own_basis(work, p->f);
        scale_columns(work, p->f->basis, p->f->scales);
        measure_columns(work, p);
    }
    move(work, column_at(p->first_lengths, p->n), column_at(p->lengths, p->n));
}

static bool is_nearly_orthogonal(const passes *p) {
    double squares = 0;
    for (int64_t j = 0; j < p->n; j++) {
        if (!(p->lengths[j] > 0))
            return false;
        for (int64_t i = 0; i < j; i++)
            squares += 2 * *cell(p->cosines, i, j) * *cell(p->cosines, i, j);
    }
    return squares <= MOST_DEPARTURE * MOST_DEPARTURE;
}

static bool is_negligible(const passes *p, int64_t j) {
    const double least = NEGLIGIBLE_ROUNDINGS * epsilon_of(p->sums.type);
    for (int64_t k = j; k < p->n; k++)
        if (p->lengths[j] * fabs(*cell(p->f->r, j, k)) > least * p->first_lengths[k])
            return false;
    return true;
}

/* Rounding errors usually turn a dependent column into a new direction. Where arithmetic is exact, as with a
 * column of zeros, noise has to. */
static void replace_negligible_columns(linalg_work *work, passes *p, int pass) {
    bool replaced = false;
    for (int64_t j = 0; j < p->n && work->status == OPTGPU_OK; j++) {
        const int64_t first = j;
        for (; j < p->n && !p->is_noise[j] && is_negligible(p, j); j++)
            p->is_noise[j] = true;
        if (j == first)
            continue;
        own_basis(work, p->f);
        const dense columns = columns_of(p->f->basis, first, j);
        optgpu_move_with(work, columns, in_form(columns, HAS_NOISE),
                         (move_options){.seed = pass * p->n + first});
        fill(work, rows_of(in_form(p->f->r, AS_WHOLE), first, j), AS_ZEROS);
        replaced = true;
    }
    if (replaced)
        measure_columns(work, p);
}

/* Into f->last, rounded to the work's type. */
static bool factor_shifted(linalg_work *work, passes *p, double shift) {
    const scratch_block *kept = work->scratch;
    const dense lower = host_copy(work, OPTGPU_F64, transposed(in_form(p->cosines, AS_UPPER)));
    for (int64_t j = 0; j < p->n && work->status == OPTGPU_OK; j++)
        *cell(lower, j, j) = 1 + shift;
    const bool is_positive =
        optgpu_lapack.cholesky(work, lower) == p->n && isfinite(optgpu_largest_element(work, lower));
    optgpu_move_with(work, in_form(p->f->last, AS_WHOLE), transposed(lower),
                     (move_options){.factors = p->lengths});
    optgpu_release_scratch(work, kept);
    return is_positive;
}

/* Twice a shift that works leaves every eigenvalue above the errors in A'A, so the basis cannot grow. */
static bool factor_with_margin(linalg_work *work, passes *p) {
    double shift = (double)(p->n + 4) * epsilon_of(work->type) / 2;
    while (shift < 1 && !factor_shifted(work, p, shift))
        shift *= 8;
    return shift < 1 && factor_shifted(work, p, 2 * shift);
}

static void divide_basis(linalg_work *work, tall_factors *f) {
    own_basis(work, f);
    const scratch_block *kept = work->scratch;
    solve_right(work, f->basis, f->last);
    optgpu_multiply(work, 1, f->last, copy_like(work, f->r, f->r), 0, f->r);
    optgpu_release_scratch(work, kept);
}

bool optgpu_cholesky_qr(linalg_work *work, array_label label, tall_factors *f) {
    const int64_t n = f->basis.columns;
    passes p = {.f = f, .n = n, .sums = new_matrix(work, n, n), .cosines = new_on_host(work, OPTGPU_F64, n, n)};
    p.lengths = HOST_ARRAY(work, double, n);
    p.first_lengths = HOST_ARRAY(work, double, n);
    p.is_noise = HOST_ARRAY(work, bool, n);
    for (int64_t j = 0; p.is_noise && j < n; j++)
        p.is_noise[j] = false;
    f->last = in_form(new_on_host(work, work->type, n, n), AS_UPPER);
    f->r = new_on_host(work, OPTGPU_F64, n, n);
    fill(work, f->r, AS_IDENTITY);
    measure_input(work, label, &p);
    for (int pass = 1; work->status == OPTGPU_OK; pass++) {
        if (!is_nearly_orthogonal(&p))
            replace_negligible_columns(work, &p, pass);
        if (work->status == OPTGPU_OK && is_nearly_orthogonal(&p))
            return factor_shifted(work, &p, 0);
        if (pass >= MOST_PASSES || !factor_with_margin(work, &p))
            break;
        divide_basis(work, f);
        measure_columns(work, &p);
    }
    return false;
}
