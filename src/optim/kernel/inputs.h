/* A fit's data. Short fits are staged: the group copies them to local memory in whole cache lines, once for
 * all iterations. Others are read from global memory at every evaluation. */
#ifndef OPTGPU_OPTIM_KERNEL_INPUTS_H
#define OPTGPU_OPTIM_KERNEL_INPUTS_H

#include "optim/iteration/progress.h"
#include "optim/iteration/sigma.h"
#include "optim/kernel/locate.h"

#define GROUP_FITS (GROUP_THREADS / TEAM)

#if STAGED_POINTS
#define INPUT_SPACE LOCAL
typedef int point_index;
#else
#define INPUT_SPACE GLOBAL
typedef int64_t point_index;
#endif

typedef struct {
    INPUT_SPACE const real *values[INPUTS ? INPUTS : 1]; /* at this thread's first point */
    point_index points;
    model_table tables[TABLES + 1];
} fit_inputs;

INLINE bool is_staged_for_all(int k) { return STAGED_POINTS > 0 && k < 32 && (SHARED_INPUTS >> k & 1); }

/* A bad value matters only at a point that the fit uses. */
INLINE bool is_checked_in_staging(int k) { return is_staged_for_all(k) && !SKIPS_MISSING && !RAGGED; }

INLINE real prepare_input(int k, real value) { return k == WEIGHT ? weight_from_sigma(value) : value; }

/* Returns false for a point that is to be skipped. */
INLINE bool read_point(const fit_inputs *inputs, point_index turn, real *point) {
    bool present = true;
    point[WEIGHT] = 1;
#pragma unroll
    for (int k = 0; k < INPUTS; k++) {
        const real value = inputs->values[k][turn * TEAM];
        point[k] = STAGED_POINTS ? value : prepare_input(k, value);
        present &= point[k] == point[k];
    }
    return present || !SKIPS_MISSING;
}

#if STAGED_POINTS
/* Returns whether the values that this thread copied are finite. */
INLINE bool stage_shared(int k, GLOBAL const real *source, int points, LOCAL real *staged) {
    bool finite = true;
#pragma unroll 4
    for (int first = 0; first < STAGED_POINTS; first += GROUP_THREADS) {
        /* Threads past the end repeat the last load. Without a branch, all inputs' loads overlap. */
        const int i = first + thread_in_group();
        const real value = prepare_input(k, source[i < points ? i : points - 1]);
        finite &= is_finite(value);
        if (i < STAGED_POINTS)
            staged[i] = value;
    }
    return finite;
}

INLINE void stage_value(int k, GLOBAL const real *source, int64_t stride, int i, LOCAL real *staged) {
    const int fit = (int)((unsigned)i / STAGED_POINTS);
    const int64_t from = PACKED_INPUTS >> k & 1 ? i : i + fit * (stride - STAGED_POINTS);
    staged[i + fit * (STAGED_PITCH - STAGED_POINTS)] = prepare_input(k, source[from]);
}

INLINE void stage_per_fit(int k, GLOBAL const real *source, int64_t stride, int fits, LOCAL real *staged) {
    int first = 0;
    /* A full group needs no bounds, and so has many loads in flight. */
    if (fits == GROUP_FITS) {
#pragma unroll 32
        for (int turn = 0; turn < STAGED_POINTS / TEAM; turn++)
            stage_value(k, source, stride, turn * GROUP_THREADS + thread_in_group(), staged);
        first = STAGED_POINTS / TEAM * GROUP_THREADS;
    }
    KEEP_ROLLED
    for (int i = first + thread_in_group(); i < fits * STAGED_POINTS; i += GROUP_THREADS)
        stage_value(k, source, stride, i, staged);
}

INLINE void stage_ragged(int k, GLOBAL const real *source, GLOBAL const int64_t *offsets, int fits,
                         LOCAL real *staged) {
#pragma unroll 8
    for (int i = thread_in_group(); i < fits * STAGED_POINTS; i += GROUP_THREADS) {
        const int fit = (int)((unsigned)i / STAGED_POINTS);
        const int64_t from = offsets[fit] + (i - fit * STAGED_POINTS);
        /* Without a branch around the store, the loads overlap. */
        const real value = from < offsets[fit + 1] ? source[from] : 0;
        staged[i + fit * (STAGED_PITCH - STAGED_POINTS)] = prepare_input(k, value);
    }
}
#endif

/* Finds the data of fit `member` among the group's `fits`, which begin at `first`. Returns false if this thread
 * staged an invalid value that all fits share. Staged data may be read after a barrier. */
INLINE bool open_inputs(const fit_arguments *arguments, int64_t first, int fits, int member, int lane,
                        LOCAL real *staged, fit_inputs *inputs) {
    bool finite = true;
    /* NVRTC 13.0 never returns if this loop advances the local pointer itself. */
    int offset = 0;
    const point_range range = points_of(arguments, first + member);
    inputs->points = STAGED_POINTS && !RAGGED ? STAGED_POINTS : (point_index)range.count;
    input_location locations[LOCATIONS];
    locate_inputs_and_tables(arguments, locations);
    open_tables(locations, inputs->tables);
#pragma unroll
    for (int k = 0; k < INPUTS; k++) {
        const input_location location = locations[k];
#if STAGED_POINTS
        GLOBAL const real *source = GLOBAL_POINTER(const real, location.address) + first * location.stride;
        if (is_staged_for_all(k)) {
            finite &=
                stage_shared(k, source, RAGGED ? (int)arguments->points : STAGED_POINTS, staged + offset) ||
                !is_checked_in_staging(k);
            inputs->values[k] = staged + offset + lane;
            offset += STAGED_SHARED_PITCH;
        } else {
            if (RAGGED)
                stage_ragged(k, GLOBAL_POINTER(const real, location.address),
                             GLOBAL_POINTER(const int64_t, arguments->offsets) + first, fits, staged + offset);
            else
                stage_per_fit(k, source, location.stride, fits, staged + offset);
            inputs->values[k] = staged + offset + member * STAGED_PITCH + lane;
            offset += GROUP_FITS * STAGED_PITCH;
        }
#else
        inputs->values[k] = input_of(location, first + member, range) + lane;
#endif
    }
    return finite;
}

#endif
