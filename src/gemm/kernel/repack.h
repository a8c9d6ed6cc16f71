/* Copies A to C with k along C's columns, and fills the rest of C, whose sides are multiples of TILE, with
 * zeros. */
#include "gemm/kernel/head.h"

enum { TURNS = TILE * TILE / THREADS, PITCH = TILE + 4 / sizeof(input_element) };

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY input_element shared[TILE * PITCH];
    const unsigned deep = (unsigned)(args.c.column_step / TILE), group = (unsigned)group_index();
    const int64_t first_k = (int64_t)(group % deep) * TILE, first_row = (int64_t)(group / deep) * TILE;
    const int along = thread_in_group() % TILE, across = thread_in_group() / TILE;
    GLOBAL const input_element *from = PLAIN_POINTER(const input_element, args.a.address);
    const bool reads_along_k = args.a.column_step == 1;
    const int rows = (int)least(TILE, args.m - first_row), depth = (int)least(TILE, args.k - first_k);
    const int length = reads_along_k ? depth : rows, lines = reads_along_k ? rows : depth;
    const int64_t line_step = reads_along_k ? args.a.row_step : args.a.column_step;
    from += first_row * args.a.row_step + first_k * args.a.column_step + min(along, length - 1);
    UNROLL_ON_GPU
    for (int turn = 0; turn < TURNS; turn++) {
        const int line = across + turn * (THREADS / TILE);
        const input_element value = READ_ONLY_AT(from + min(line, lines - 1) * line_step);
        shared[reads_along_k ? line * PITCH + along : along * PITCH + line] =
            along < length && line < lines ? value : 0;
    }
    group_barrier();
    UNROLL_ON_GPU
    for (int turn = 0; turn < TURNS; turn++) {
        const int row = across + turn * (THREADS / TILE);
        PLAIN_POINTER(input_element, args.c.address)
        [(first_row + row) * args.c.column_step + first_k + along] = shared[row * PITCH + along];
    }
}
