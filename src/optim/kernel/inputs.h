/* A fit's data as its team sees them: in local memory if they are staged, else in global memory. */
#ifndef OPTGPU_OPTIM_KERNEL_INPUTS_H
#define OPTGPU_OPTIM_KERNEL_INPUTS_H

#include "optim/iteration/progress.h"
#include "optim/iteration/sigma.h"
#include "optim/kernel/locate.h"

#if STAGED_POINTS
#define INPUT_SPACE LOCAL
typedef int point_index;
#else
#define INPUT_SPACE GLOBAL
typedef int64_t point_index;
#endif

typedef struct {
    INPUT_SPACE const real *values[INPUTS ? INPUTS : 1]; /* at this thread's first run of points */
    point_index points;
    model_table tables[TABLES + 1];
} fit_inputs;

INLINE bool is_staged_for_all(int k) { return STAGED_POINTS > 0 && k < 32 && (SHARED_INPUTS >> k & 1); }

/* A bad value matters only at a point that the fit uses. */
INLINE bool is_checked_in_staging(int k) { return is_staged_for_all(k) && !SKIPS_MISSING && !RAGGED; }

INLINE real prepare_input(int k, real value) { return k == WEIGHT ? weight_from_sigma(value) : value; }

/* `at` counts from this thread's first run. Returns false for a point that is to be skipped. */
INLINE bool read_point(const fit_inputs *inputs, point_index at, real *point) {
    bool present = true;
    point[WEIGHT] = 1;
#pragma unroll
    for (int k = 0; k < INPUTS; k++) {
        const real value = inputs->values[k][at];
        point[k] = STAGED_POINTS ? value : prepare_input(k, value);
        present &= point[k] == point[k];
    }
    return present || !SKIPS_MISSING;
}

#endif
