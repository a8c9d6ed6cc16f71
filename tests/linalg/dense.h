/* Packed column-major matrices of doubles, and the errors that LAPACK's test programs measure with them. */
#ifndef TESTS_LINALG_DENSE_H
#define TESTS_LINALG_DENSE_H

#include "support/harness.h"

typedef struct {
    int64_t rows, columns;
    double *at;
} dense;

#define AT(a, i, j) ((a).at[(j) * (a).rows + (i)])
#define FOR_EACH_ENTRY(i, j, a) \
    for (int64_t j = 0; j < (a).columns; j++) \
        for (int64_t i = 0; i < (a).rows; i++)

/* For CBLAS and LAPACKE. */
#define SIDES(a) (int)(a).rows, (int)(a).columns
#define STORAGE(a) (a).at, (int)larger(1, (a).rows)

/* Every matrix is a new one, and lasts until release_dense. */
dense filled(int64_t rows, int64_t columns, double value);
void release_dense(void);

dense identity_matrix(int64_t rows, int64_t columns);
dense block_of(dense a, int64_t rows, int64_t columns);
dense copy_of(dense a);
dense transposed(dense a);
dense triangle_of(dense a, char uplo, double elsewhere);
dense times_power_of_two(dense a, int exponent);
dense times_diagonal(dense a, dense diagonal);
dense product_of(dense x, dense y);
dense difference_of(dense x, dense y);

static inline dense column_of(dense a, int64_t j) { return (dense){a.rows, 1, a.at + j * a.rows}; }
bool same_entries(dense x, dense y);

/* NaN passes through all that follows. */
static inline double worse_of(double x, double y) { return isnan(x) || x > y ? x : y; }
static inline double relative_to(double error, double size) { return error == 0 ? 0 : error / size; }
double largest_entry(dense a);
double one_norm(dense a);
double frobenius_norm(dense a);

/* Of the largest entry, or 0 if that is 0 or not finite. */
int exponent_of(dense a);

/* |a - x y| / |a|: in the 1-norm, and for the column where it is worst. */
typedef struct {
    double whole, by_column;
} factor_error;
factor_error factor_error_of(dense a, dense x, dense y);

/* The worst |b - a x| / (|a| |x|) of any column. */
double solution_error(dense a, dense x, dense b);

/* Q'Q - I. */
dense gram_defect(dense q);

#endif
