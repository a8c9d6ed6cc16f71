#include "linalg/cpu/sweeps.h"

#include "linalg/kernel/noise.h"

#include <math.h>
#include <string.h>

/* The cache lines of this many rows of a row-major matrix stay in the first two caches, at any distance. */
enum { TILE_ROWS = 64 };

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

static void fill_rows(dense to, int form, move_options options, int64_t column, int64_t begin, int64_t end) {
    if (!to.by_rows && !(form & HAS_NOISE) && begin < end) {
        memset(address_of(to, begin, column), 0, (size_t)((end - begin) * type_bytes(to.type)));
    } else {
        for (int64_t row = begin; row < end; row++)
            set_value(to, row, column, form & HAS_NOISE ? (double)noise_at(options.seed + column, row) : 0);
    }
    if (form & HAS_ONES && column >= begin && column < end)
        set_value(to, column, column, options.factors ? options.factors[column] : 1);
}

/* A constant size makes each memcpy one load and one store. */
static inline void copy_elements(char *to, int64_t to_step, const char *from, int64_t from_step, int64_t count,
                                 int64_t bytes) {
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_step * bytes, from + i * from_step * bytes, (size_t)bytes);
}

static void copy_rows(dense to, dense from, move_options options, int64_t column, int64_t begin, int64_t end) {
    if (begin >= end)
        return;
    char *first = address_of(to, begin, column);
    const char *source = address_of(from, begin, column);
    if (to.type != from.type || options.factors || options.row_order) {
        const double factor = options.factors ? options.factors[column] : 1;
        for (int64_t row = begin; row < end; row++)
            set_value(to, row, column,
                      factor * value_at(from, options.row_order ? options.row_order[row] : row, column));
    } else if (!to.by_rows && !from.by_rows) {
        memmove(first, source, (size_t)((end - begin) * type_bytes(to.type)));
    } else if (to.type == OPTGPU_F64) {
        copy_elements(first, row_step(to), source, row_step(from), end - begin, sizeof(double));
    } else {
        copy_elements(first, row_step(to), source, row_step(from), end - begin, sizeof(float));
    }
}

static void move_rows(dense to, dense from, move_options options, int64_t column, int64_t top, int64_t bottom) {
    const row_range written = stored_rows(to, column), read = stored_rows(from, column);
    const int64_t begin = larger(top, written.begin), end = smaller(bottom, written.end);
    if (begin >= end)
        return;
    const int64_t first = clamped(read.begin, begin, end), last = clamped(read.end, first, end);
    fill_rows(to, from.form, options, column, begin, first);
    copy_rows(to, from, options, column, first, last);
    fill_rows(to, from.form, options, column, last, end);
}

void optgpu_move_on_cpu(const linalg_work *work, dense to, dense from, move_options options) {
    if (work->status != OPTGPU_OK)
        return;
    if (to.by_rows && !options.row_order && !options.factors && !(from.form & HAS_NOISE)) {
        to = transposed(to);
        from = transposed(from);
    }
    const int64_t height = to.by_rows || from.by_rows ? TILE_ROWS : to.rows;
    for (int64_t top = 0; top < to.rows; top += height)
        for (int64_t column = 0; column < to.columns; column++)
            move_rows(to, from, options, column, top, top + height);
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
