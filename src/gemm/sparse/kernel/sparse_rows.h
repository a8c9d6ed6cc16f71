/* The portable product of a compressed A. A thread computes COLUMNS entries of one row, and picks for each kept
 * value its row from a panel of B in local memory. */
#include "gemm/kernel/head.h"

#include "gemm/sparse/kernel/layout.h"

#define PITCH (COLUMNS + 4)

INLINE void share_panel(const product_arguments *args, int64_t first_k, int64_t first_column,
                        LOCAL sum *panel) {
    const bool reads_along_k = args->b.row_step == 1;
    for (int at = thread_in_group(); at < TILE_DEPTH * COLUMNS; at += THREADS) {
        const int k = reads_along_k ? at % TILE_DEPTH : at / COLUMNS;
        const int column = reads_along_k ? at / TILE_DEPTH : at % COLUMNS;
        const int64_t offset = (first_k + k) * args->b.row_step + (first_column + column) * args->b.column_step;
        panel[k * PITCH + column] =
            first_k + k < args->k && first_column + column < args->n
                ? load_input(PLAIN_POINTER(const input_element, args->b.address) + offset)
                : 0;
    }
}

INLINE void add_span(const sparse_layout *a, int64_t row, int64_t span, LOCAL const sum *rows_of_b,
                     sum *totals) {
    const unsigned places = READ_ONLY_AT(PLAIN_POINTER(const unsigned short, places_address(a, row, span)));
    UNROLL_ON_GPU
    for (int kept = 0; kept < KEPT_OF_SPAN; kept++) {
        const sum value =
            load_input(PLAIN_POINTER(const input_element, value_address(a, row, span * KEPT_OF_SPAN + kept)));
        LOCAL const sum *picked = rows_of_b + column_in_span(places, kept) * PITCH;
        UNROLL_ON_GPU
        for (int column = 0; column < COLUMNS; column++)
            totals[column] += value * picked[column];
    }
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY sum panel[TILE_DEPTH * PITCH];
    const sparse_layout a = lay_out_sparse(args.a.address, args.m, args.k, sizeof(input_element));
    const int64_t down = DIVIDE_UP(args.m, THREADS);
    const int64_t row = group_index() % down * THREADS + thread_in_group();
    const int64_t first_column = group_index() / down * COLUMNS;
    sum totals[COLUMNS] = {0};
    for (int64_t k = 0; k < args.k; k += TILE_DEPTH) {
        share_panel(&args, k, first_column, panel);
        group_barrier();
        KEEP_ROLLED
        for (int first = 0; first < TILE_DEPTH; first += SPAN)
            add_span(&a, least(row, args.m - 1), (k + first) / SPAN, panel + first * PITCH, totals);
        group_barrier();
    }
    UNROLL_ON_GPU
    for (int column = 0; column < COLUMNS; column++)
        if (row < args.m && first_column + column < args.n)
            store_blend(args.alpha.value, totals[column], args.beta.value,
                        PLAIN_POINTER(output_element, args.c.address) + row * args.c.row_step +
                            (first_column + column) * args.c.column_step);
}
