/* One warp computes a tile on fp64 tensor cores, a square of FRAGMENTS x FRAGMENTS at a time. It needs no local
 * memory or barrier, and does no work on fragments outside the tile, so it suits small tiles of uneven sizes.
 * It has LOADS fragments of each line in flight. */
#include "gemm/kernel/tensor.h"
#include "gemm/kernel/tile.h"

#define SQUARE_SIDE (FRAGMENTS * FRAGMENT_LINES)

typedef double square_sums[FRAGMENTS][FRAGMENTS][2];

INLINE void load_fragments(const tile_input *input, int first_line, int64_t first_k, int depth,
                           input_element (*fragments)[FRAGMENTS]) {
    const int line = first_line + fragment_line();
    const input_element *from =
        input->first + line * input->line_step + (first_k + fragment_k()) * input->k_step;
    UNROLL
    for (int load = 0; load < LOADS; load++, from += FRAGMENT_DEPTH * input->k_step) {
        UNROLL
        for (int i = 0; i < FRAGMENTS; i++)
            fragments[load][i] =
                line + i * FRAGMENT_LINES < input->lines && load * FRAGMENT_DEPTH + fragment_k() < depth
                    ? READ_ONLY_AT(from + i * FRAGMENT_LINES * input->line_step)
                    : 0;
    }
}

INLINE void add_step(const tile *t, int row, int column, int64_t k, square_sums sums) {
    const int depth = (int)least(t->depth - k, LOADS * FRAGMENT_DEPTH);
    input_element a[LOADS][FRAGMENTS], b[LOADS][FRAGMENTS];
    load_fragments(&t->a, row, k, depth, a);
    load_fragments(&t->b, column, k, depth, b);
    UNROLL
    for (int j = 0; j < FRAGMENTS; j++) {
        UNROLL
        for (int i = 0; i < FRAGMENTS; i += 2) {
            if (row + i * FRAGMENT_LINES >= t->a.lines || column + j * FRAGMENT_LINES >= t->b.lines)
                continue;
            UNROLL
            for (int load = 0; load < LOADS; load++)
                multiply_fragments(sums[j][i], sums[j][i + 1], WIDEN(INPUT)(a[load][i]),
                                   WIDEN(INPUT)(a[load][i + 1]), WIDEN(INPUT)(b[load][j]));
        }
    }
}

/* Old values are read in a first pass, since a store would make each later load wait. */
INLINE void store_square(const tile *t, int first_row, int first_column, square_sums sums) {
    const int rows = t->a.lines - first_row - fragment_line();
    const int columns = t->b.lines - first_column - fragment_column(0);
    output_element *corner = t->c + (first_column + fragment_column(0)) * t->ldc + first_row + fragment_line();
    UNROLL
    for (int j = 0; j < FRAGMENTS && first_column + j * FRAGMENT_LINES < t->b.lines; j++, corner += FRAGMENT_LINES * t->ldc) {
        sum results[2 * FRAGMENTS];
        UNROLL
        for (int turn = 0; turn < 4 * FRAGMENTS; turn++) {
            const int entry = turn % (2 * FRAGMENTS), i = entry / 2, which = entry % 2;
            output_element *to = corner + which * t->ldc + i * FRAGMENT_LINES;
            const bool inside = i * FRAGMENT_LINES < rows && j * FRAGMENT_LINES + which < columns;
            if (turn == entry)
                results[entry] = blend(t->alpha, (sum)sums[j][i][which], inside ? t->beta : 0, to);
            else if (inside)
                *to = NARROW(OUTPUT)(results[entry]);
        }
    }
}

/* Asking for all of a tile's inputs at once leaves each later step only the cache's latency to wait for. */
INLINE void prefetch(const tile_input *input, int depth) {
    const bool runs_along_k = input->k_step == 1;
    const int runs = runs_along_k ? input->lines : depth, length = runs_along_k ? depth : input->lines;
    const int64_t step = runs_along_k ? input->line_step : input->k_step;
    const int line_elements = PREFETCH / sizeof(input_element);
    for (int run = thread_in_group(); run < runs; run += THREADS)
        for (int at = 0; at < length + line_elements - 1; at += line_elements)
            asm volatile("prefetch.global.L2 [%0];" ::"l"(input->first + run * step + min(at, length - 1)));
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    const tile t = find_tile(&args);
#if PREFETCH
    prefetch(&t.a, (int)least(t.depth, 2 * TILE));
    prefetch(&t.b, (int)least(t.depth, 2 * TILE));
#endif
    KEEP_ROLLED
    for (int column = 0; column < t.b.lines; column += SQUARE_SIDE) {
        KEEP_ROLLED
        for (int row = 0; row < t.a.lines; row += SQUARE_SIDE) {
            square_sums sums = {0};
            KEEP_ROLLED
            for (int64_t k = 0; k < t.depth; k += LOADS * FRAGMENT_DEPTH)
                add_step(&t, row, column, k, sums);
            store_square(&t, row, column, sums);
        }
    }
}
