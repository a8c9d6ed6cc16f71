/* Finds a fit's arrays in global memory. */
#ifndef OPTGPU_OPTIM_KERNEL_LOCATE_H
#define OPTGPU_OPTIM_KERNEL_LOCATE_H

#include "optim/kernel/arguments.h"

#define LOCATIONS (INPUTS + TABLES + DIRECT_INPUTS)
#define OPTIONAL_POINTER(type, address) ((address) ? GLOBAL_POINTER(type, address) : 0)
#define PART_OF(type, location, index) \
    ((location).address ? GLOBAL_POINTER(type, (location).address) + (index) * (location).stride : 0)

typedef struct {
    int64_t first; /* in a ragged array */
    int64_t count;
} point_range;

INLINE point_range points_of(const fit_arguments *arguments, int64_t index) {
    GLOBAL const int64_t *offsets = GLOBAL_POINTER(const int64_t, arguments->offsets);
    point_range range;
    range.first = RAGGED ? offsets[index] : 0;
    range.count = RAGGED ? offsets[index + 1] - range.first : arguments->points;
    return range;
}

/* NVRTC 13.0 never returns if one loop chooses between the two address spaces. */
INLINE void locate_inputs_and_tables(const fit_arguments *arguments, input_location *locations) {
#pragma unroll
    for (int k = 0; k < DIRECT_INPUTS; k++)
        locations[k] = arguments->direct_inputs[k];
#pragma unroll
    for (int k = DIRECT_INPUTS; k < INPUTS + TABLES; k++)
        locations[k] = GLOBAL_POINTER(const input_location, arguments->inputs)[k];
}

INLINE GLOBAL const real *input_of(input_location location, int64_t index, point_range range) {
    return GLOBAL_POINTER(const real, location.address) +
           (RAGGED && location.stride != 0 ? range.first : index * location.stride);
}

INLINE void open_tables(const input_location *locations, model_table *tables) {
#pragma unroll
    for (int k = 0; k < TABLES; k++) {
        const input_location location = locations[INPUTS + k];
        tables[k].values = GLOBAL_POINTER(const real, location.address);
        tables[k].last = (int)location.stride - 1;
    }
}

#endif
