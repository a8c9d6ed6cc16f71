#include "linalg/dense.h"

#include <cblas.h>

typedef struct held {
    struct held *next;
    double values[];
} held;

static held *newest;

static dense unfilled(int64_t rows, int64_t columns) {
    held *added = malloc(sizeof *added + (size_t)(rows * columns) * sizeof(double));
    REQUIRE(added);
    added->next = newest;
    newest = added;
    return (dense){rows, columns, added->values};
}

void release_dense(void) {
    while (newest) {
        held *next = newest->next;
        free(newest);
        newest = next;
    }
}

#define RETURN_MATRIX(rows, columns, entry) \
    const dense result = unfilled(rows, columns); \
    FOR_EACH_ENTRY (i, j, result) \
        AT(result, i, j) = (entry); \
    return result

dense filled(int64_t rows, int64_t columns, double value) { RETURN_MATRIX(rows, columns, value); }
dense identity_matrix(int64_t rows, int64_t columns) { RETURN_MATRIX(rows, columns, i == j); }
dense block_of(dense a, int64_t rows, int64_t columns) { RETURN_MATRIX(rows, columns, AT(a, i, j)); }
dense copy_of(dense a) { return block_of(a, a.rows, a.columns); }
dense transposed(dense a) { RETURN_MATRIX(a.columns, a.rows, AT(a, j, i)); }
dense times_diagonal(dense a, dense diagonal) {
    RETURN_MATRIX(a.rows, a.columns, AT(a, i, j) * diagonal.at[j]);
}
dense difference_of(dense x, dense y) { RETURN_MATRIX(x.rows, x.columns, AT(x, i, j) - AT(y, i, j)); }

dense triangle_of(dense a, char uplo, double elsewhere) {
    RETURN_MATRIX(a.rows, a.columns, (uplo == 'U' ? i <= j : i >= j) ? AT(a, i, j) : elsewhere);
}

/* The whole power may be out of range. */
dense times_power_of_two(dense a, int exponent) {
    const double half = ldexp(1, exponent / 2), rest = ldexp(1, exponent - exponent / 2);
    RETURN_MATRIX(a.rows, a.columns, AT(a, i, j) * half * rest);
}

/* In stretches, since the rounding errors of one long sum could exceed those under test. */
dense product_of(dense x, dense y) {
    enum { STRETCH = 512 };
    const dense product = filled(x.rows, y.columns, 0);
    for (int64_t first = 0; first < x.columns && x.rows > 0 && y.columns > 0; first += STRETCH)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, SIDES(product),
                    (int)smaller(STRETCH, x.columns - first), 1, &AT(x, 0, first), (int)x.rows,
                    &AT(y, first, 0), (int)y.rows, 1, STORAGE(product));
    return product;
}

bool same_entries(dense x, dense y) {
    return x.rows == y.rows && x.columns == y.columns &&
           memcmp(x.at, y.at, (size_t)(x.rows * x.columns) * sizeof(double)) == 0;
}

double largest_entry(dense a) {
    double largest = 0;
    FOR_EACH_ENTRY (i, j, a)
        largest = worse_of(largest, fabs(AT(a, i, j)));
    return largest;
}

double one_norm(dense a) {
    double largest = 0;
    for (int64_t j = 0; j < a.columns; j++) {
        double sum = 0;
        for (int64_t i = 0; i < a.rows; i++)
            sum += fabs(AT(a, i, j));
        largest = worse_of(largest, sum);
    }
    return largest;
}

double frobenius_norm(dense a) {
    long double sum = 0;
    FOR_EACH_ENTRY (i, j, a)
        sum += (long double)AT(a, i, j) * (long double)AT(a, i, j);
    return (double)sqrtl(sum);
}

int exponent_of(dense a) {
    const double largest = largest_entry(a);
    return largest > 0 && isfinite(largest) ? ilogb(largest) : 0;
}

factor_error factor_error_of(dense a, dense x, dense y) {
    const int of_a = exponent_of(a), of_x = exponent_of(x);
    const dense unit = times_power_of_two(a, -of_a);
    const dense rest =
        difference_of(unit, product_of(times_power_of_two(x, -of_x), times_power_of_two(y, of_x - of_a)));
    factor_error error = {relative_to(one_norm(rest), one_norm(unit)), 0};
    for (int64_t j = 0; j < a.columns; j++)
        error.by_column = worse_of(error.by_column, relative_to(frobenius_norm(column_of(rest, j)),
                                                                frobenius_norm(column_of(unit, j))));
    return error;
}

double solution_error(dense a, dense x, dense b) {
    const int of_a = exponent_of(a), of_x = exponent_of(x);
    a = times_power_of_two(a, -of_a);
    x = times_power_of_two(x, -of_x);
    const dense rest = difference_of(times_power_of_two(b, -of_a - of_x), product_of(a, x));
    const double norm = one_norm(a);
    double worst = 0;
    for (int64_t j = 0; j < b.columns; j++)
        worst = worse_of(worst, relative_to(one_norm(column_of(rest, j)), norm * one_norm(column_of(x, j))));
    return worst;
}

/* Sums in short runs, joined in long double, keep the check's own rounding below what it measures. */
dense gram_defect(dense q) {
    enum { RUN = 64 };
    const int64_t n = q.columns, run = q.rows >= 4 * n ? RUN : q.rows;
    const dense part = filled(n, n, 0);
    long double *sums = calloc((size_t)(n * n + 1), sizeof *sums);
    REQUIRE(sums);
    for (int64_t first = 0; first < q.rows && n > 0; first += run) {
        cblas_dsyrk(CblasColMajor, CblasLower, CblasTrans, (int)n, (int)smaller(run, q.rows - first), 1,
                    q.at + first, (int)q.rows, 0, STORAGE(part));
        for (int64_t j = 0; j < n; j++)
            for (int64_t i = j; i < n; i++)
                sums[j * n + i] += (long double)AT(part, i, j);
    }
    FOR_EACH_ENTRY (i, j, part)
        AT(part, i, j) = (double)(sums[smaller(i, j) * n + larger(i, j)] - (i == j));
    free(sums);
    return part;
}
