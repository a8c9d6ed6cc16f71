#include "linalg/matrices.h"

#include "random.h"

#include <lapacke.h>

dense rounded_to_type(const trial *t, dense a) {
    a = copy_of(a);
    if (t->type == OPTGPU_F32)
        FOR_EACH_ENTRY (i, j, a)
            AT(a, i, j) = (double)(float)AT(a, i, j);
    return a;
}

dense uniform_matrix(trial *t, int64_t rows, int64_t columns) {
    const dense a = filled(rows, columns, 0);
    FOR_EACH_ENTRY (i, j, a)
        AT(a, i, j) = random_between(&t->seed, -1, 1);
    return rounded_to_type(t, a);
}

dense right_hand_sides(trial *t, dense a) {
    const int64_t counts[] = {1, 1, 2, 3, 9, 17, 70};
    return rounded_to_type(
        t, product_of(a, uniform_matrix(t, a.columns, counts[draw_below(t, COUNT_OF(counts))])));
}

dense random_orthonormal(trial *t, int64_t rows, int64_t columns) {
    const dense q = uniform_matrix(t, rows, columns), tau = filled(columns, 1, 0);
    REQUIRE(LAPACKE_dgeqrf(LAPACK_COL_MAJOR, SIDES(q), STORAGE(q), tau.at) == 0);
    REQUIRE(LAPACKE_dorgqr(LAPACK_COL_MAJOR, SIDES(q), (int)columns, STORAGE(q), tau.at) == 0);
    return q;
}

static double share(int64_t i, int64_t count) { return (double)i / (double)larger(1, count - 1); }

static dense falling(int64_t count, double last) {
    const dense values = filled(count, 1, 0);
    for (int64_t i = 0; i < count; i++)
        values.at[i] = pow(last, share(i, count));
    return values;
}

dense known_spectrum(const trial *t) {
    const dense s = falling(smaller(t->m, t->n), t->kind == ILL_CONDITIONED ? by_type(t, 1e-15, 1e-7) : 1e-2);
    for (int64_t i = 0; i < s.rows && t->kind == TWO_CLUSTERS; i++)
        s.at[i] = 2 * i < s.rows ? 1 : 1e-3;
    return s;
}

static dense with_known_spectrum(trial *t, matrix_form form) {
    const dense s = known_spectrum(t), u = random_orthonormal(t, t->m, s.rows);
    for (int64_t i = 1; i < s.rows && form == SYMMETRIC; i += 2)
        s.at[i] = -s.at[i];
    return product_of(times_diagonal(u, s),
                      transposed(form == GENERAL ? random_orthonormal(t, t->n, s.rows) : u));
}

static dense of_low_rank(trial *t, matrix_form form) {
    const dense x = uniform_matrix(t, t->m, 1 + draw_below(t, larger(1, smaller(t->m, t->n) / 2)));
    return product_of(x, form == GENERAL ? uniform_matrix(t, x.columns, t->n) : transposed(x));
}

/* Kahan's cosine shrinks with the size, so that the inverse stays within range. */
static double patterned_entry(const trial *t, dense a, int64_t i, int64_t j) {
    const double cosine = t->kind == KAHAN ? fmin(0.6, by_type(t, 30, 14) / (double)smaller(t->m, t->n)) : 0;
    switch (t->kind) {
    case ALL_ZERO:
    case ALL_ONES:
        return t->kind == ALL_ONES;
    case ZERO_COLUMNS:
        return j % 3 == t->m % 2 ? 0 : AT(a, i, j);
    case TWIN_COLUMNS:
        return AT(a, i, j % 3 == 1 ? j / 2 : j);
    case KAHAN:
        return i > j ? 0 : pow(1 - cosine * cosine, (double)i / 2) * (i == j ? 1 : -cosine);
    case HILBERT:
        return 1 / (double)(i + j + 1);
    case VANDERMONDE:
        return j == 0 ? 1 : AT(a, i, j - 1) * (2 * share(i, t->m) - 1);
    case DIAGONAL:
        return i == j ? AT(a, i, j) : 0;
    default:
        return AT(a, i, j);
    }
}

static void make_symmetric(const trial *t, dense a, matrix_form form) {
    const bool semidefinite = ONLY(t->kind) & (KNOWN_SPECTRA | ONLY(LOW_RANK) | ONLY(ALL_ONES) | ONLY(HILBERT));
    const double shift = semidefinite ? 32 * t->roundoff * one_norm(a) : 1 + 1.5 * sqrt((double)a.rows);
    FOR_EACH_ENTRY (i, j, a)
        AT(a, i, j) = AT(a, larger(i, j), smaller(i, j)) + (i == j && form == DEFINITE ? shift : 0);
}

static dense grades(trial *t, int64_t count, bool graded) {
    const dense values = falling(count, graded ? by_type(t, 1e-15, 1e-7) : 1), reversed = copy_of(values);
    for (int64_t i = 0; i < count; i++)
        reversed.at[i] = values.at[count - 1 - i];
    return draw_below(t, 2) ? values : reversed;
}

dense trial_matrix(trial *t, matrix_form form) {
    const dense a = ONLY(t->kind) & KNOWN_SPECTRA ? with_known_spectrum(t, form)
                    : t->kind == LOW_RANK         ? of_low_rank(t, form)
                                                  : uniform_matrix(t, t->m, t->n);
    FOR_EACH_ENTRY (i, j, a)
        AT(a, i, j) = patterned_entry(t, a, i, j);
    if (form != GENERAL)
        make_symmetric(t, a, form);
    const double far = by_type(t, 1e150, 1e18), farthest = by_type(t, 1e300, 1e32);
    const double scales[KIND_COUNT] = {[SCALED_UP] = far,
                                       [SCALED_DOWN] = 1 / far,
                                       [NEAR_OVERFLOW] = farthest,
                                       [NEAR_UNDERFLOW] = 1 / farthest};
    const double scale = scales[t->kind] > 0 ? scales[t->kind] : 1;
    const dense rows = grades(t, t->m, t->kind == GRADED_ROWS || t->kind == GRADED_BOTH);
    const dense columns =
        form != GENERAL ? rows : grades(t, t->n, t->kind == GRADED_COLUMNS || t->kind == GRADED_BOTH);
    FOR_EACH_ENTRY (i, j, a)
        AT(a, i, j) *= rows.at[i] * columns.at[j] * scale;
    return rounded_to_type(t, a);
}
