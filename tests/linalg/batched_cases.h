/* Batches that mix easy, hard and invalid matrices, in many shapes. */
#ifndef TESTS_BATCHED_CASES_H
#define TESTS_BATCHED_CASES_H

#include "linalg/batched_arrays.h"

/* Item i is of kind i % KIND_COUNT. Those before FIRST_DOUBTFUL have full rank, even after rounding. */
typedef enum {
    PLAIN,
    GRADED_COLUMNS,
    WITH_NAN,
    LARGE,
    SMALL_AND_GRADED,
    NEAR_OVERFLOW,
    WITH_INFINITY,
    NEAR_UNDERFLOW,
    IDENTITY,
    FIRST_DOUBTFUL,
    ILL_CONDITIONED = FIRST_DOUBTFUL,
    GRADED_ROWS,
    ALL_ZERO,
    ZERO_COLUMN, /* column n / 2 */
    EQUAL_COLUMNS,
    EQUAL_ROWS,
    ALL_ONES,
    SMALL_INTEGERS,
    KIND_COUNT
} matrix_kind;

static inline matrix_kind kind_of(int item) { return (matrix_kind)(item % KIND_COUNT); }
static inline bool is_invalid(int item) { return kind_of(item) == WITH_NAN || kind_of(item) == WITH_INFINITY; }

item_array mixed_matrices(const batch_case *c);

/* A'A of such matrices, with the same range and condition. An invalid entry is in both triangles. */
item_array mixed_gram_matrices(const batch_case *c);

/* A X, or A' X, for a random X; and finite whatever A is. */
item_array right_sides(const batch_case *c, const item_array *a, int nrhs, bool is_transposed);

double *transpose_of(int rows, int columns, const double *values);

typedef struct {
    int m, n;
    bool is_essential; /* gets a kernel of its own even from a slow compiler, in one precision */
} case_shape;

/* Checks each shape with few items in both layouts, and with many. Large ones get only the first kinds. */
void check_shapes(optgpu_type type, const case_shape *shapes, int count, void (*check)(const batch_case *));

#endif
