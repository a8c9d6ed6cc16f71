/* The sums that a warp of tensor_gram.h keeps, in fp32 for a 16-bit type and otherwise in fp64. */
#ifndef OPTGPU_GEMM_KERNEL_TENSOR_SUMS_H
#define OPTGPU_GEMM_KERNEL_TENSOR_SUMS_H

#include "gemm/kernel/tensor.h"

#define WARPS (THREADS / SUBGROUP_SIZE)
#define FOLD_LINES (FRAGMENT_LINES / FOLDS)
#define SUMS_PER_THREAD (FRAGMENTS * (FRAGMENTS + 2) + 1)

/* The fragments of the upper triangle, down its columns, then the gradient and the cost. */
INLINE int square_at(int row, int column) { return 2 * (column * (column + 1) / 2 + row); }
#define GRADIENT_AT (FRAGMENTS * (FRAGMENTS + 1))
#define COST_AT (GRADIENT_AT + FRAGMENTS)

typedef union {
    input_element rows[ROWS_PER_LOAD];
    unsigned short half_word;
    unsigned words[4];
} row_pack;

/* Both versions take a thread's `rows` rows of each fragment and then of r, in packs of `per_pack`. */
#if IS_16_BIT
typedef float running_sum;

INLINE unsigned row_pair(const row_pack (*packs)[FRAGMENTS + 1], int per_pack, int row, int column) {
    return per_pack > 1 ? packs[row / per_pack][column].words[row % per_pack / 2]
                        : packs[row][column].half_word | (unsigned)packs[row + 1][column].half_word << 16;
}

/* These tensor cores round towards zero, so they sum only a few rows at a time. Each line of r's fragment is r,
 * so the products with it are on the diagonal. */
INLINE void add_rows(const row_pack (*packs)[FRAGMENTS + 1], int rows, int per_pack, running_sum *sums) {
    UNROLL
    for (int column = 0; column <= FRAGMENTS; column++) {
        UNROLL
        for (int upper = 0; upper <= column; upper += 2) {
            float part[2][2] = {0};
            UNROLL
            for (int row = 0; row < rows; row += 2)
                multiply_16_bit_fragments(part[0], part[1], row_pair(packs, per_pack, row, upper),
                                          row_pair(packs, per_pack, row, min(upper + 1, column)),
                                          row_pair(packs, per_pack, row, column));
            UNROLL
            for (int i = 0; i < 4 && upper + i / 2 <= column; i++) {
                if (column < FRAGMENTS)
                    sums[square_at(upper + i / 2, column) + i % 2] += part[i / 2][i % 2];
                else if (fragment_column(i % 2) == fragment_line())
                    sums[GRADIENT_AT + upper + i / 2] += part[i / 2][i % 2];
            }
        }
    }
}
#else
typedef double running_sum;

INLINE void add_rows(const row_pack (*packs)[FRAGMENTS + 1], int rows, int per_pack, running_sum *sums) {
    UNROLL
    for (int row = 0; row < rows; row++) {
        double wide[FRAGMENTS + 1];
        UNROLL
        for (int column = 0; column <= FRAGMENTS; column++)
            wide[column] = packs[row / per_pack][column].rows[row % per_pack];
        UNROLL
        for (int column = 0; column < FRAGMENTS; column++) {
            UNROLL
            for (int upper = 0; upper < column; upper += 2)
                multiply_fragments(sums + square_at(upper, column), sums + square_at(upper + 1, column),
                                   wide[upper], wide[upper + 1], wide[column]);
            if (column % 2 == 0)
                multiply_fragment(sums + square_at(column, column), wide[column], wide[column]);
            sums[GRADIENT_AT + column] += wide[column] * wide[FRAGMENTS];
        }
        sums[COST_AT] += wide[FRAGMENTS] * wide[FRAGMENTS];
    }
}
#endif

/* The warps take turns, so the order of the additions is fixed. */
INLINE void gather_warps(const running_sum *sums, running_sum (*gathered)[SUBGROUP_SIZE]) {
    const int lane = thread_in_group() % SUBGROUP_SIZE;
    KEEP_ROLLED
    for (int warp = 0; warp < WARPS; warp++) {
        if (warp == thread_in_group() / SUBGROUP_SIZE) {
            UNROLL
            for (int i = 0; i < SUMS_PER_THREAD; i++)
                gathered[i][lane] = warp == 0 ? sums[i] : gathered[i][lane] + sums[i];
        }
        group_barrier();
    }
}

INLINE running_sum gathered_entry(const running_sum (*gathered)[SUBGROUP_SIZE], int row, int column, int n) {
    running_sum total = 0;
    for (int line = 0; line < FRAGMENT_LINES; line += FOLD_LINES) {
        const int lane = (line + (row < n ? row % FRAGMENT_LINES : 0)) * FRAGMENT_DEPTH;
        const running_sum *own = gathered[row < n ? GRADIENT_AT + row / FRAGMENT_LINES : COST_AT] + lane;
        total += column < n
                     ? gathered[square_at(row / FRAGMENT_LINES, column / FRAGMENT_LINES) + (line + column) % 2]
                               [lane + (line + column) % FRAGMENT_LINES / 2]
                     : (own[0] + own[1]) + (own[2] + own[3]);
    }
    return total;
}

#endif
