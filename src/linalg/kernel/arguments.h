/* What the host gives the kernels of the factorizations, and what its own loops share with them. */
#ifndef OPTGPU_LINALG_KERNEL_ARGUMENTS_H
#define OPTGPU_LINALG_KERNEL_ARGUMENTS_H

#include "gemm/kernel/arguments.h"

/* Which elements of a matrix are stored. The others count as 0, or as what HAS_ONES and HAS_NOISE say. */
enum {
    HAS_ABOVE = 1,
    HAS_DIAGONAL = 2,
    HAS_BELOW = 4,
    HAS_ONES = 8, /* on the diagonal */
    HAS_NOISE = 16,

    AS_ZEROS = 0,
    AS_IDENTITY = HAS_ONES,
    AS_UPPER = HAS_ABOVE | HAS_DIAGONAL,
    AS_LOWER = HAS_BELOW | HAS_DIAGONAL,
    AS_UNIT_LOWER = HAS_BELOW | HAS_ONES,
    AS_WHOLE = AS_UPPER | AS_LOWER
};

#define IS_STORED(form, row, column) \
    (((form) & ((row) < (column) ? HAS_ABOVE : (row) > (column) ? HAS_BELOW : HAS_DIAGONAL)) != 0)

enum { SWEEP_THREADS = 256, MOVE_TILE_BITS = 11, SUBSTITUTE_THREADS = 128 };

/* to = from, with row i taken from row_order[i] and column j multiplied by factors[j]; 0 omits either. */
typedef struct {
    int64_t rows, columns;
    matrix_view to, from;
    int64_t to_form, from_form, row_order, factors, seed;
    int64_t row_bits; /* of a tile's MOVE_TILE_BITS */
} move_arguments;

enum { SURVEY_LARGEST, SURVEY_SUM, SURVEY_SQUARES, SURVEY_RESULTS };

/* A group takes 2^column_bits columns of one stretch of rows. Results are packed by stretch, column and kind.
 */
typedef struct {
    int64_t rows, columns;
    matrix_view a;
    int64_t form, column_bits, stretch_rows, results;
    any_sum scale;
} survey_arguments;

/* Solves T X = B in place, for a lower triangle of n rows. */
typedef struct {
    int64_t n, columns;
    matrix_view t, b;
    int64_t has_ones, columns_per_group;
} substitute_arguments;

#endif
