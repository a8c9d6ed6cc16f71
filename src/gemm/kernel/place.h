/* Scales and stores finished sums, which are B. For a symmetric product it reads their upper triangle, and
 * turns tiles over in local memory for the lower one. */
#include "gemm/kernel/head.h"

enum { TURNS = TILE * TILE / THREADS };

INLINE bool is_written(const product_arguments *args, int64_t row, int64_t column) {
    return row < args->m && column < args->n &&
           (row == column || args->part & (row < column ? PART_UPPER : PART_LOWER));
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY sum shared[TILE][TILE + 1];
    const unsigned down = (unsigned)DIVIDE_UP(args.m, TILE), across = (unsigned)DIVIDE_UP(args.n, TILE);
    const unsigned group = (unsigned)group_index(), item = group / down / across;
    const int64_t row = (int64_t)(group % down) * TILE, column = (int64_t)(group / down % across) * TILE;
    const bool is_mirrored = args.is_symmetric && row > column;
    const int i = thread_in_group() % TILE, first_j = thread_in_group() / TILE;
    GLOBAL const input_element *sums =
        input_of(args.b, item) + least((is_mirrored ? column : row) + i, args.m - 1);
    UNROLL_ON_GPU
    for (int turn = 0, j = first_j; turn < TURNS; turn++, j += THREADS / TILE)
        shared[j][i] =
            load_input(sums + least((is_mirrored ? row : column) + j, args.n - 1) * args.b.column_step);
    group_barrier();
    GLOBAL output_element *to = output_of(args.c, item) + row + i;
    sum results[TURNS];
    UNROLL_ON_GPU
    for (int turn = 0, j = first_j; turn < TURNS; turn++, j += THREADS / TILE)
        results[turn] =
            blend(args.alpha.value, args.is_symmetric && row + i > column + j ? shared[i][j] : shared[j][i],
                  is_written(&args, row + i, column + j) ? args.beta.value : 0,
                  to + (column + j) * args.c.column_step);
    UNROLL_ON_GPU
    for (int turn = 0, j = first_j; turn < TURNS; turn++, j += THREADS / TILE)
        if (is_written(&args, row + i, column + j))
            to[(column + j) * args.c.column_step] = NARROW(OUTPUT)(results[turn]);
}
