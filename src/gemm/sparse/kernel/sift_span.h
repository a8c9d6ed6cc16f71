/* Prunes, checks or compresses a dense matrix, a span at a time. */
#ifndef OPTGPU_GEMM_SPARSE_KERNEL_SIFT_SPAN_H
#define OPTGPU_GEMM_SPARSE_KERNEL_SIFT_SPAN_H

#include "gemm/composed/kernel/each.h"
#include "gemm/sparse/kernel/layout.h"

/* The last two lower an int at `found` to the row, or the first column, of a group that is too full. */
enum { SIFT_PRUNE, SIFT_COMPRESS, SIFT_FIND_ROW, SIFT_FIND_COLUMN };

typedef struct {
    int64_t count, task;
    int64_t a, m, k, row_step, column_step;
    sparse_layout layout;
    int64_t found;
} sift_span_arguments;

/* Without their signs, floats are ordered as their bits are. */
INLINE unsigned magnitude_of(unsigned bits, int64_t bytes) {
    return bytes == 1 ? (bits < 128 ? bits : 256 - bits) : bits & (bytes == 2 ? 0x7fffU : 0x7fffffffU);
}

INLINE bool is_kept(const unsigned *magnitudes, int column) {
    int ahead = 0;
    UNROLL_ON_GPU
    for (int other = 0; other < GROUP; other++)
        ahead +=
            other < column ? magnitudes[other] >= magnitudes[column] : magnitudes[other] > magnitudes[column];
    return ahead < 2;
}

/* Returns the group's 4 bits of places. */
INLINE unsigned sift_group(const sift_span_arguments *args, int64_t row, int64_t first) {
    const int64_t bytes = args->layout.element_bytes, start = row * args->row_step + first * args->column_step;
    unsigned bits[GROUP], magnitudes[GROUP], places = 0;
    UNROLL_ON_GPU
    for (int i = 0; i < GROUP; i++) {
        bits[i] =
            row < args->m && first + i < args->k ? load_bits(args->a, bytes, start + i * args->column_step) : 0;
        magnitudes[i] = magnitude_of(bits[i], bytes);
    }
    int kept = 0;
    UNROLL_ON_GPU
    for (int i = 0; i < GROUP; i++) {
        if (is_kept(magnitudes, i)) {
            if (args->task == SIFT_COMPRESS)
                store_bits(value_address(&args->layout, row, first / 2 + kept), bytes, 0, bits[i]);
            places |= (unsigned)i << 2 * kept++;
        } else if (magnitudes[i] != 0 && args->task == SIFT_PRUNE) {
            store_bits(args->a, bytes, start + i * args->column_step, 0);
        } else if (magnitudes[i] != 0 && args->task != SIFT_COMPRESS) {
            atomic_min_int(PLAIN_POINTER(int, args->found), (int)(args->task == SIFT_FIND_ROW ? row : first));
        }
    }
    return places;
}

/* The indices cover the padded matrix, and neighbours read neighbouring elements. */
INLINE void sift_span(const sift_span_arguments *args, int64_t index) {
    const int64_t rows = args->layout.row_tiles * TILE_ROWS,
                  spans = args->layout.depth_tiles * (TILE_DEPTH / SPAN);
    const int64_t row = args->column_step == 1 ? index / spans : index % rows;
    const int64_t span = args->column_step == 1 ? index % spans : index / rows;
    unsigned places = 0;
    for (int group = 0; group < SPAN / GROUP; group++)
        places |= sift_group(args, row, span * SPAN + group * GROUP) << 4 * group;
    if (args->task == SIFT_COMPRESS)
        store_bits(places_address(&args->layout, row, span), 2, 0, places);
}

DEFINE_EACH(sift_span)

#endif
