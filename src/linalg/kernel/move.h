/* Copies a matrix through tiles, so that both sides are accessed along memory whatever their layouts. */
#include "linalg/kernel/head.h"
#include "linalg/kernel/noise.h"

enum { TILE = 1 << MOVE_TILE_BITS, EACH = TILE / SWEEP_THREADS };

typedef struct {
    int row, column;
} tile_place;

INLINE tile_place place_in_tile(matrix_view view, int row_bits, int turn) {
    const int index = turn * SWEEP_THREADS + thread_in_group(), column_bits = MOVE_TILE_BITS - row_bits;
    tile_place place;
    place.row = view.row_step == 1 ? index & ((1 << row_bits) - 1) : index >> column_bits;
    place.column = view.row_step == 1 ? index >> row_bits : index & ((1 << column_bits) - 1);
    return place;
}

/* The gaps spread a row of the tile over the banks. */
INLINE int slot_of(tile_place place, int row_bits) {
    const int index = (place.column << row_bits) + place.row;
    return index + index / 32;
}

KERNEL(SWEEP_THREADS) void move_matrix(move_arguments args) {
    LOCAL_ARRAY real tile[TILE + TILE / 32];
    const int row_bits = (int)args.row_bits;
    const unsigned tiles_down = (unsigned)((args.rows - 1) >> row_bits) + 1;
    const int64_t top = (int64_t)((unsigned)group_index() % tiles_down) << row_bits;
    const int64_t left = (int64_t)((unsigned)group_index() / tiles_down) << (MOVE_TILE_BITS - row_bits);
    if (args.from_form & AS_WHOLE) {
        real values[EACH];
        UNROLL_ON_GPU
        for (int turn = 0; turn < EACH; turn++) {
            const tile_place place = place_in_tile(args.from, row_bits, turn);
            const int64_t row = least(top + place.row, args.rows - 1);
            values[turn] =
                *element_of(args.from, args.row_order ? PLAIN_POINTER(const int64_t, args.row_order)[row] : row,
                            least(left + place.column, args.columns - 1));
        }
        UNROLL_ON_GPU
        for (int turn = 0; turn < EACH; turn++)
            tile[slot_of(place_in_tile(args.from, row_bits, turn), row_bits)] = values[turn];
    }
    group_barrier();
    UNROLL_ON_GPU
    for (int turn = 0; turn < EACH; turn++) {
        const tile_place place = place_in_tile(args.to, row_bits, turn);
        const int64_t row = top + place.row, column = left + place.column;
        if (row >= args.rows || column >= args.columns || !IS_STORED(args.to_form, row, column))
            continue;
        const real value = IS_STORED(args.from_form, row, column) ? tile[slot_of(place, row_bits)]
                           : args.from_form & HAS_NOISE           ? noise_at(args.seed + column, row)
                                                        : (real)(row == column && args.from_form & HAS_ONES);
        *element_of(args.to, row, column) =
            args.factors ? value * PLAIN_POINTER(const real, args.factors)[column] : value;
    }
}
