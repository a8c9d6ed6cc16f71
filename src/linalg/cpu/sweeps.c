#include "linalg/cpu/sweeps.h"

#include "linalg/kernel/noise.h"

#include <math.h>
#include <string.h>

/* A tile of either layout stays in the first cache. */
enum { TILE = 32 };

typedef struct {
    int64_t begin, end;
} row_range;

static row_range stored_rows(dense a, int64_t column) {
    const int64_t after_above = smaller(column, a.rows), before_below = smaller(column + 1, a.rows);
    const bool has_diagonal = a.form & HAS_DIAGONAL;
    return (row_range){a.form & HAS_ABOVE ? 0
                       : has_diagonal     ? after_above
                                          : before_below,
                       a.form & HAS_BELOW ? a.rows
                       : has_diagonal     ? before_below
                                          : after_above};
}

static void copy_columns(dense to, dense from) {
    for (int64_t column = 0; column < to.columns; column++) {
        const row_range rows = stored_rows(to, column);
        memcpy(address_of(to, rows.begin, column), address_of(from, rows.begin, column),
               (size_t)((rows.end - rows.begin) * type_bytes(to.type)));
    }
}

static void move_tile(dense to, dense from, move_options options, int64_t top, int64_t left) {
    for (int64_t column = left; column < smaller(left + TILE, to.columns); column++) {
        const row_range written = stored_rows(to, column), read = stored_rows(from, column);
        for (int64_t row = larger(top, written.begin); row < smaller(top + TILE, written.end); row++) {
            const double value = row >= read.begin && row < read.end
                                     ? value_at(from, options.row_order ? options.row_order[row] : row, column)
                                 : from.form & HAS_NOISE ? (double)noise_at(options.seed + column, row)
                                                         : row == column && from.form & HAS_ONES;
            set_value(to, row, column, options.factors ? value * options.factors[column] : value);
        }
    }
}

void optgpu_move_on_cpu(const linalg_work *work, dense to, dense from, move_options options) {
    if (work->status != OPTGPU_OK)
        return;
    if (to.type == from.type && to.by_rows == from.by_rows && (to.form & AS_WHOLE & ~from.form) == 0 &&
        !options.row_order && !options.factors) {
        copy_columns(as_stored(to), as_stored(from));
        return;
    }
    for (int64_t top = 0; top < to.rows; top += TILE)
        for (int64_t left = 0; left < to.columns; left += TILE)
            move_tile(to, from, options, top, left);
}

static inline void add_element(double value, double scale, double *largest, double *sum, double *squares) {
    const double size = fabs(value), scaled = size * scale;
    *largest = size > *largest ? size : *largest;
    *sum += scaled;
    *squares += scaled * scaled;
}

static inline __attribute__((always_inline)) void survey_lines(dense lines, bool are_rows, double scale,
                                                               column_survey found) {
    for (int64_t line = 0; line < lines.columns; line++) {
        const row_range range = stored_rows(lines, line);
        if (are_rows) {
#pragma omp simd
            for (int64_t i = range.begin; i < range.end; i++)
                add_element(value_at(lines, i, line), scale, &found.largest[i], &found.sums[i],
                            &found.squares[i]);
            continue;
        }
        double largest = 0, sum = 0, squares = 0;
#pragma omp simd reduction(max : largest) reduction(+ : sum, squares)
        for (int64_t i = range.begin; i < range.end; i++)
            add_element(value_at(lines, i, line), scale, &largest, &sum, &squares);
        found.largest[line] = largest;
        found.sums[line] = sum;
        found.squares[line] = squares;
    }
}

void optgpu_survey_on_cpu(dense a, double scale, column_survey found) {
    /* The constants give each precision a loop of its own. */
    dense lines = as_stored(a);
    lines.by_rows = false;
    if (lines.type == OPTGPU_F64) {
        survey_lines(lines, a.by_rows, scale, found);
    } else {
        lines.type = OPTGPU_F32;
        survey_lines(lines, a.by_rows, scale, found);
    }
}
