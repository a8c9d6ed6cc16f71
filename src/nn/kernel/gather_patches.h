/* Writes what a block of a filter's taps meets at a block of output positions, as a column for each tap.
 * Positions run through the output pixels of one image after another. */
#ifndef OPTGPU_NN_KERNEL_GATHER_PATCHES_H
#define OPTGPU_NN_KERNEL_GATHER_PATCHES_H

#include "gemm/composed/kernel/each.h"

/* An index stands for one position and this many taps, of which a thread loads a batch before it stores any. */
enum { TAPS_IN_RUN = 32, TAPS_IN_BATCH = 8 };

typedef struct {
    int length, outputs, filter, stride, padding, dilation;
} conv_axis;

typedef struct {
    int64_t count;
    int64_t x, element_bytes, channels; /* x is at the first position's image */
    conv_axis down, across;
    int64_t first_pixel, positions, first_tap, taps;
    int64_t patches, ld; /* the rows from `positions` to ld get zeros */
} gather_patches_arguments;

INLINE void gather_run(const gather_patches_arguments *args, int64_t index, int64_t bytes) {
    const conv_axis down = args->down, across = args->across;
    const unsigned position = (unsigned)index % (unsigned)args->ld, run = (unsigned)index / (unsigned)args->ld;
    const unsigned pixel = (unsigned)args->first_pixel + position, line = pixel / (unsigned)across.outputs;
    const int top = (int)(line % (unsigned)down.outputs) * down.stride - down.padding;
    const int left = (int)(pixel % (unsigned)across.outputs) * across.stride - across.padding;
    const unsigned tap = (unsigned)args->first_tap + run * TAPS_IN_RUN,
                   tap_line = tap / (unsigned)across.filter;
    int tap_x = (int)(tap % (unsigned)across.filter), tap_y = (int)(tap_line % (unsigned)down.filter);
    const int64_t plane_size = (int64_t)down.length * across.length;
    int64_t plane =
        (line / (unsigned)down.outputs * args->channels + tap_line / (unsigned)down.filter) * plane_size;
    const int taps = (int)least(TAPS_IN_RUN, args->taps - run * TAPS_IN_RUN);
    const int taps_read = position < args->positions ? taps : 0;
    for (int first = 0; first < taps; first += TAPS_IN_BATCH) {
        unsigned met[TAPS_IN_BATCH];
        UNROLL_ON_GPU
        for (int i = 0; i < TAPS_IN_BATCH; i++) {
            const int y = top + tap_y * down.dilation, x = left + tap_x * across.dilation;
            const bool is_inside = first + i < taps_read && (unsigned)y < (unsigned)down.length &&
                                   (unsigned)x < (unsigned)across.length;
            met[i] = is_inside ? load_bits(args->x, bytes, plane + (y * across.length + x)) : 0;
            tap_x = tap_x + 1 == across.filter ? 0 : tap_x + 1;
            tap_y += tap_x == 0;
            plane += tap_y == down.filter ? plane_size : 0;
            tap_y = tap_y == down.filter ? 0 : tap_y;
        }
        UNROLL_ON_GPU
        for (int i = 0; i < TAPS_IN_BATCH; i++)
            if (first + i < taps)
                store_bits(args->patches, bytes,
                           (run * TAPS_IN_RUN + (unsigned)(first + i)) * (unsigned)args->ld + position, met[i]);
    }
}

INLINE void gather_patches(const gather_patches_arguments *args, int64_t index) {
    if (args->element_bytes == 2)
        gather_run(args, index, 2);
    else
        gather_run(args, index, 4);
}

DEFINE_EACH(gather_patches)

#endif
