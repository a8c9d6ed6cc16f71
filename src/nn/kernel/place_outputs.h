/* Adds the bias to a convolution's sums, which have a column for each filter, and stores them image by image.
 */
#ifndef OPTGPU_NN_KERNEL_PLACE_OUTPUTS_H
#define OPTGPU_NN_KERNEL_PLACE_OUTPUTS_H

#include "nn/kernel/reals.h"

/* An index stands for one position and this many filters. */
enum { FILTERS_IN_RUN = 8 };

typedef struct {
    int64_t count;
    int64_t sums, ld, positions, filters;
    int64_t y, bias, format; /* both are at the first filter, and y is at the first position's image */
    int64_t first_pixel, pixels, image_step;
} place_outputs_arguments;

INLINE void place_outputs(const place_outputs_arguments *args, int64_t index) {
    const unsigned position = (unsigned)index % (unsigned)args->positions;
    const int64_t first = (unsigned)index / (unsigned)args->positions * FILTERS_IN_RUN;
    const unsigned pixel = (unsigned)args->first_pixel + position;
    const int64_t offset = pixel / (unsigned)args->pixels * args->image_step + pixel % (unsigned)args->pixels;
    float results[FILTERS_IN_RUN];
    UNROLL_ON_GPU
    for (int i = 0; i < FILTERS_IN_RUN; i++) {
        const int64_t filter = least(first + i, args->filters - 1);
        results[i] = PLAIN_POINTER(const float, args->sums)[filter * args->ld + position] +
                     (args->bias ? load_real(args->bias, args->format, filter) : 0);
    }
    UNROLL_ON_GPU
    for (int i = 0; i < FILTERS_IN_RUN; i++)
        if (first + i < args->filters)
            store_real(args->y, args->format, offset + (first + i) * args->pixels, results[i]);
}

DEFINE_EACH(place_outputs)

#endif
