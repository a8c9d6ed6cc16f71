/* Finds a group's share of a product: at most TILE x TILE entries of one item, over one stretch of k. A kernel
 * that writes partial sums is compiled with the sums' type as its OUTPUT. */
#ifndef OPTGPU_GEMM_KERNEL_TILE_H
#define OPTGPU_GEMM_KERNEL_TILE_H

#include "gemm/kernel/head.h"

/* Element (line, k) is at first[line * line_step + k * k_step]. Lines are A's rows or B's columns. */
typedef struct {
    GLOBAL const input_element *first;
    int64_t line_step, k_step;
    int lines;
} tile_input;

typedef struct {
    tile_input a, b;
    int64_t depth;
    GLOBAL output_element *c;
    int64_t ldc;
    sum alpha, beta;
} tile;

INLINE tile_input listed_input(int64_t address, int lines, int ld, bool lines_are_adjacent) {
    tile_input input;
    input.first = PLAIN_POINTER(const input_element, address);
    input.line_step = lines_are_adjacent ? 1 : ld;
    input.k_step = lines_are_adjacent ? ld : 1;
    input.lines = lines;
    return input;
}

INLINE tile tile_from_list(const product_arguments *args, int64_t index) {
    const listed_tile listed = PLAIN_POINTER(const listed_tile, args->tiles)[index];
    tile found;
    found.a = listed_input(listed.a, listed.m, listed.lda, args->a.row_step == 1);
    found.b = listed_input(listed.b, listed.n, listed.ldb, args->b.column_step == 1);
    found.depth = listed.k;
    found.c = PLAIN_POINTER(output_element, listed.c);
    found.ldc = listed.ldc;
    found.alpha = listed.alpha.value;
    found.beta = listed.beta.value;
    return found;
}

INLINE tile_input input_from(GLOBAL const input_element *matrix, int64_t line, int64_t line_step, int64_t lines,
                             int64_t k, int64_t k_step) {
    tile_input input;
    input.first = matrix + line * line_step + k * k_step;
    input.line_step = line_step;
    input.k_step = k_step;
    input.lines = (int)least(TILE, lines - line);
    return input;
}

/* A launch has fewer than 2^31 groups, and 32-bit division is much the quicker. */
INLINE tile tile_from_grid(const product_arguments *args, unsigned index) {
    const unsigned down = (unsigned)DIVIDE_UP(args->m, TILE), across = (unsigned)DIVIDE_UP(args->n, TILE);
    const unsigned stretch = index / down / across, item = stretch / (unsigned)args->splits;
    const int64_t row = (int64_t)(index % down) * TILE, column = (int64_t)(index / down % across) * TILE;
    const int64_t k = (stretch - item * args->splits) * args->k_per_split;
    tile found;
    found.a = input_from(input_of(args->a, item), row, args->a.row_step, args->m, k, args->a.column_step);
    found.b = input_from(input_of(args->b, item), column, args->b.column_step, args->n, k, args->b.row_step);
    found.depth = least(args->k_per_split, args->k - k);
    if (args->is_symmetric && row > column)
        found.depth = found.a.lines = 0;
    found.ldc = args->partials ? args->m : args->c.column_step;
    found.c = (args->partials ? PLAIN_POINTER(output_element, args->partials) + stretch * args->m * args->n
                              : output_of(args->c, item)) +
              row + column * found.ldc;
    found.alpha = args->partials ? 1 : args->alpha.value;
    found.beta = args->partials ? 0 : args->beta.value;
    return found;
}

INLINE tile find_tile(const product_arguments *args) {
    return args->tiles ? tile_from_list(args, group_index()) : tile_from_grid(args, (unsigned)group_index());
}

/* Zero outside the tile. */
INLINE sum load_or_zero(const tile_input *input, int line, int64_t k, int64_t depth) {
    return line < input->lines && k < depth
               ? load_input(input->first + line * input->line_step + k * input->k_step)
               : 0;
}

INLINE void store_in_tile(const tile *t, int row, int column, sum total) {
    if (row < t->a.lines && column < t->b.lines)
        store_blend(t->alpha, total, t->beta, t->c + row + column * t->ldc);
}

#endif
