/* Finds the rows that a group of a large fit's kernel takes. Its threads are one team. */
#ifndef OPTGPU_OPTIM_KERNEL_STRETCH_H
#define OPTGPU_OPTIM_KERNEL_STRETCH_H

#include "optim/kernel/large_arguments.h"
#include "optim/kernel/points.h"

typedef struct {
    int64_t item;
    int64_t first;
    int64_t present; /* the rows that the item has in this stretch */
    GLOBAL const int64_t *addresses;
} stretch;

INLINE int64_t rows_in_stretch(const stretch_arguments *arguments, int64_t first, int64_t end) {
    return end <= first ? 0 : end - first < arguments->stretch_rows ? end - first : arguments->stretch_rows;
}

INLINE stretch find_stretch(const stretch_arguments *arguments) {
    stretch found;
    found.item = (unsigned)group_index() / (unsigned)arguments->stretches;
    found.first = (group_index() - found.item * arguments->stretches) * arguments->stretch_rows;
    GLOBAL const int64_t *located =
        PLAIN_POINTER(const int64_t, arguments->located) + found.item * (INPUTS + 1);
    found.present = rows_in_stretch(arguments, found.first, located[0]);
    found.addresses = located + 1;
    return found;
}

INLINE void find_tables(const stretch_arguments *arguments, model_table *tables) {
#pragma unroll
    for (int k = 0; k < TABLES; k++) {
        const input_location location = PLAIN_POINTER(const input_location, arguments->tables)[k];
        tables[k].values = PLAIN_POINTER(const real, location.address);
        tables[k].last = (int)location.stride - 1;
    }
}

INLINE void open_stretch(const stretch_arguments *arguments, stretch rows, fit_inputs *inputs) {
    inputs->points = rows.present;
    find_tables(arguments, inputs->tables);
#pragma unroll
    for (int k = 0; k < INPUTS; k++)
        inputs->values[k] = PLAIN_POINTER(const real, rows.addresses[k]) + rows.first + team_lane();
}

/* Fills in what a loss reads of a fit. */
INLINE void read_terms(const stretch_arguments *arguments, int64_t item, fit_progress *fit) {
    GLOBAL const request_terms *terms = PLAIN_POINTER(const request_terms, arguments->requests.terms) + item;
    fit->unit = terms->unit.value;
    fit->loss_floor = terms->loss_floor.value;
    fit->loss_scale = terms->loss_scale.value;
}

#endif
