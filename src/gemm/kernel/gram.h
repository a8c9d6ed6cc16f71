/* J'J, J'r and r'r in one read of a narrow J, which is B. Blocks of its rows, with r as one more column, pass
 * through local memory. A thread sums one SIDE x SIDE square of the upper triangle over some of the rows. */
#include "gemm/kernel/entries.h"

enum { SIDE = 4, SQUARE = SIDE * SIDE, ROOM = THREADS * SQUARE };

typedef struct {
    GLOBAL const input_element *j, *r;
    int width, pitch, rows;
} block_source;

/* For quotients of small numbers, without a GPU's slow integer division. */
INLINE int small_quotient(int value, float reciprocal) { return (int)(((float)value + 0.5f) * reciprocal); }

/* A thread past the edge reads the edge again, because under a condition each load would be waited for. */
INLINE void share_block(const product_arguments *args, const block_source *from, int64_t first, int rows,
                        LOCAL sum *block) {
    const bool down_columns = args->b.row_step == 1;
    const int run = down_columns ? from->rows : from->width;
    const float reciprocal = 1.0f / (float)run;
    input_element fetched[SQUARE];
    int places[SQUARE];
    UNROLL_ON_GPU
    for (int i = 0; i < SQUARE; i++) {
        const int at = thread_in_group() + i * THREADS, slow = small_quotient(at, reciprocal),
                  fast = at - slow * run;
        const int row = min(down_columns ? fast : slow, rows - 1);
        const int column = min(down_columns ? slow : fast, from->width - 1);
        places[i] = row == (down_columns ? fast : slow) && column == (down_columns ? slow : fast)
                        ? row * from->pitch + column
                        : -1;
        fetched[i] = READ_ONLY_AT((column == args->n ? from->r : from->j) +
                                  (first + row) * (column == args->n ? 1 : args->b.row_step) +
                                  (column == args->n ? 0 : column) * args->b.column_step);
    }
    UNROLL_ON_GPU
    for (int i = 0; i < SQUARE; i++)
        if (places[i] >= 0)
            block[places[i]] = WIDEN(INPUT)(fetched[i]);
}

/* Squares are numbered down the columns of the triangle. */
INLINE void find_square(int square, int *row, int *column) {
    int across = 0;
    while (square > across)
        square -= ++across;
    *row = square * SIDE;
    *column = across * SIDE;
}

/* Summing each block apart keeps the rounding error of a long stretch small. */
INLINE void add_block(LOCAL const sum *block, int row, int column, int begin, int end, int step, sum *totals) {
    sum sums[SQUARE] = {0};
    for (int at = begin; at < end; at += step) {
        UNROLL_ON_GPU
        for (int i = 0; i < SQUARE; i++)
            sums[i] += block[at + row + i % SIDE] * block[at + column + i / SIDE];
    }
    UNROLL_ON_GPU
    for (int i = 0; i < SQUARE; i++)
        totals[i] += sums[i];
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY sum block[ROOM];
    const int64_t item = group_index() / args.splits, begin = group_index() % args.splits * args.k_per_split;
    const int64_t end = least(begin + args.k_per_split, args.k);
    const int width = (int)args.n + extra_line(&args), across = DIVIDE_UP(width, SIDE),
              pitch = across * SIDE + 1;
    const block_source from = {input_of(args.b, item), input_of(args.residuals, item), width, pitch,
                               (ROOM / pitch) & ~7};
    const int thread = thread_in_group(), squares = across * (across + 1) / 2, shares = THREADS / squares;
    const int share = thread / squares;
    int row = 0, column = 0;
    find_square(thread % squares, &row, &column);
    sum totals[SQUARE] = {0};
    for (int64_t first = begin; first < end; first += from.rows) {
        const int rows = (int)least(from.rows, end - first);
        share_block(&args, &from, first, rows, block);
        group_barrier();
        add_block(block, row, column, share * pitch, share < shares ? rows * pitch : 0, shares * pitch, totals);
        group_barrier();
    }
    UNROLL_ON_GPU
    for (int i = 0; i < SQUARE; i++)
        block[i * THREADS + thread] = totals[i];
    group_barrier();
    for (int i = share; share < shares && i < SQUARE; i += shares) {
        sum total = 0;
        for (int other = 0; other < shares; other++)
            total += block[i * THREADS + other * squares + thread % squares];
        store_gram_entry(&args, item, row + i % SIDE, column + i / SIDE, total);
    }
}
