#include "optim/cpu/products.h"

#include "core/sizes.h"
#include "linalg/kernel/packed_layout.h"
#include "optim/cpu/native.h"

#include <string.h>

enum {
    /* A block's sums and the vectors that it loads fill 16 registers. */
    BLOCK_HEIGHT = 4,
    BLOCK_WIDTH = 3,
    /* The side of a block where lanes are fits. Its sums are enough to hide each other's latency. */
    LANE_BLOCK = 3,
    /* This many columns of a tile stay in the second-level cache while all others pass. */
    STRIP_COLUMNS = 32 * BLOCK_HEIGHT
};

/* The tails of distant peaks have products that underflow, and Intel's processors take over a hundred cycles
 * for each unless they may flush it to zero. Sums that small are not trusted anyway. */
#ifdef __SSE2__
#include <xmmintrin.h>

INLINE unsigned flush_underflows(void) {
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
    return mode;
}

INLINE void restore_underflows(unsigned mode) { _mm_setcsr(mode); }
#else
INLINE unsigned flush_underflows(void) { return 0; }
INLINE void restore_underflows(unsigned mode) { (void)mode; }
#endif

typedef real short_vector __attribute__((vector_size(16)));

INLINE double sum_of_lanes(native vector) {
    short_vector parts[NATIVE_BYTES / sizeof(short_vector)];
    memcpy(parts, &vector, sizeof parts);
    UNROLL
    for (int k = 1; k < COUNT_OF(parts); k++)
        parts[0] += parts[k];
#if REAL_BITS == 64
    return parts[0][0] + parts[0][1];
#else
    return (double)((parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]));
#endif
}

INLINE native load(const tile_view *column, int point) { return *(const native *)(column->values + point); }

/* Columns i to i + BLOCK_HEIGHT - 1 with `width` later ones from j on. */
INLINE void add_block(const tile_view *columns, int i, int j, int width, int count, double *totals) {
    native sums[BLOCK_WIDTH][BLOCK_HEIGHT] = {0};
    for (int point = 0; point < count; point += NATIVE_LANES) {
        native later[BLOCK_WIDTH];
        UNROLL
        for (int b = 0; b < width; b++)
            later[b] = load(&columns[j + b], point);
        UNROLL
        for (int a = 0; a < BLOCK_HEIGHT; a++) {
            native earlier = load(&columns[i + a], point);
            KEEP_IN_REGISTER(earlier);
            UNROLL
            for (int b = 0; b < width; b++)
                sums[b][a] += earlier * later[b];
        }
    }
    UNROLL
    for (int b = 0; b < width; b++) {
        UNROLL
        for (int a = 0; a < BLOCK_HEIGHT; a++)
            totals[AT(i + a, j + b)] += sum_of_lanes(sums[b][a]);
    }
}

/* `size` columns from i on with each other. */
INLINE void add_diagonal_block(const tile_view *columns, int i, int size, int count, double *totals) {
    native sums[BLOCK_HEIGHT][BLOCK_HEIGHT] = {0};
    for (int point = 0; point < count; point += NATIVE_LANES) {
        native loaded[BLOCK_HEIGHT];
        UNROLL
        for (int b = 0; b < size; b++) {
            loaded[b] = load(&columns[i + b], point);
            UNROLL
            for (int a = 0; a <= b; a++)
                sums[b][a] += loaded[a] * loaded[b];
        }
    }
    UNROLL
    for (int b = 0; b < size; b++) {
        UNROLL
        for (int a = 0; a <= b; a++)
            totals[AT(i + a, i + b)] += sum_of_lanes(sums[b][a]);
    }
}

/* Columns i to i + BLOCK_HEIGHT - 1 with those from `begin` up to `end`. */
static void add_block_row(const tile_view *columns, int i, int begin, int end, int count, double *totals) {
    int j = begin;
    /* Two blocks of two beat one of three and a single column, whose sums wait for each other. */
    for (; end - j >= BLOCK_WIDTH && end - j != BLOCK_WIDTH + 1; j += BLOCK_WIDTH)
        add_block(columns, i, j, BLOCK_WIDTH, count, totals);
    for (; end - j >= 2; j += 2)
        add_block(columns, i, j, 2, count, totals);
    if (j < end)
        add_block(columns, i, j, 1, count, totals);
}

void add_products(int width, const tile_view *columns, int count, double *totals) {
    const unsigned mode = flush_underflows();
    for (int begin = 0; begin < width; begin += STRIP_COLUMNS) {
        const int end = (int)smaller(begin + STRIP_COLUMNS, width);
        int i = 0;
        for (; i + BLOCK_HEIGHT <= end; i += BLOCK_HEIGHT) {
            if (i >= begin)
                add_diagonal_block(columns, i, BLOCK_HEIGHT, count, totals);
            add_block_row(columns, i, (int)larger(i + BLOCK_HEIGHT, begin), end, count, totals);
        }
        if (end - i == 3)
            add_diagonal_block(columns, i, 3, count, totals);
        else if (end - i == 2)
            add_diagonal_block(columns, i, 2, count, totals);
        else if (end - i == 1)
            add_diagonal_block(columns, i, 1, count, totals);
    }
    restore_underflows(mode);
}

INLINE native load_row(const tile_view *column, int row, int part) {
    return ((const native *)(column->values + row * column->step))[part];
}

/* `width` columns from j on with each other if `is_diagonal`, else with the LANE_BLOCK earlier ones from i on.
 */
INLINE void add_lane_block(const tile_view *columns, int i, int j, int width, bool is_diagonal, int rows,
                           real *lane_sums) {
    const int height = is_diagonal ? width : LANE_BLOCK;
    for (int part = 0; part < NATIVES; part++) {
        native sums[LANE_BLOCK][LANE_BLOCK] = {0};
        for (int row = 0; row < rows; row++) {
            native later[LANE_BLOCK];
            UNROLL
            for (int b = 0; b < width; b++) {
                later[b] = load_row(&columns[j + b], row, part);
                KEEP_IN_REGISTER(later[b]);
            }
            UNROLL
            for (int a = 0; a < height; a++) {
                native earlier = is_diagonal ? later[a] : load_row(&columns[i + a], row, part);
                KEEP_IN_REGISTER(earlier);
                UNROLL
                for (int b = is_diagonal ? a : 0; b < width; b++)
                    sums[b][a] += earlier * later[b];
            }
        }
        UNROLL
        for (int b = 0; b < width; b++) {
            UNROLL
            for (int a = 0; a < height; a++)
                if (!is_diagonal || a <= b)
                    ((native *)(lane_sums + (ptrdiff_t)AT(i + a, j + b) * LANES))[part] += sums[b][a];
        }
    }
}

/* `width` columns from j on with each other and with all earlier ones. */
INLINE void add_lane_strip(const tile_view *columns, int j, int width, int rows, real *sums) {
    for (int i = 0; i < j; i += LANE_BLOCK)
        add_lane_block(columns, i, j, width, false, rows, sums);
    add_lane_block(columns, j, j, width, true, rows, sums);
}

void add_lane_products(int width, const tile_view *columns, int rows, real *sums) {
    const unsigned mode = flush_underflows();
    int j = 0;
    for (; j + LANE_BLOCK <= width; j += LANE_BLOCK)
        add_lane_strip(columns, j, LANE_BLOCK, rows, sums);
    if (width - j == 2)
        add_lane_strip(columns, j, 2, rows, sums);
    else if (width - j == 1)
        add_lane_strip(columns, j, 1, rows, sums);
    restore_underflows(mode);
}
