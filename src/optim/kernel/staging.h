/* Gives a team its fit's data. Those of short fits are staged: copied to local memory once for all iterations.
 * There the inputs follow one another, each either once for the group or with a row for each team. */
#ifndef OPTGPU_OPTIM_KERNEL_STAGING_H
#define OPTGPU_OPTIM_KERNEL_STAGING_H

#include "optim/kernel/inputs.h"
#include "optim/kernel/queue.h"

#if STAGED_POINTS
/* Neighbours copy a row together, so that they read whole sectors of a cache line. */
#define ROW_THREADS (TEAM >= 8 || SUBGROUP_SIZE < 8 ? TEAM : 8)

INLINE int staged_offset(int k) {
    int offset = 0;
#pragma unroll
    for (int other = 0; other < INPUTS; other++)
        if (other < k)
            offset += is_staged_for_all(other) ? STAGED_SHARED_PITCH : GROUP_THREADS / TEAM * STAGED_PITCH;
    return offset;
}

INLINE int staged_row(int thread) { return (int)((unsigned)thread / TEAM) * STAGED_PITCH; }

/* Returns whether the values that this thread copied are finite. */
INLINE bool stage_for_all(int k, GLOBAL const real *source, int points, LOCAL real *staged) {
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

/* Begins this thread's share of the copies of one fit's rows, or once they have arrived prepares its sigmas. */
INLINE void stage_rows(const fit_arguments *arguments, const input_location *locations, int wanted,
                       bool arrived, LOCAL real *row) {
    const int index = wanted == NO_FIT ? 0 : wanted;
    const int lane = (int)((unsigned)thread_in_group() % ROW_THREADS);
    const point_range range = points_of(arguments, index);
    const int points = RAGGED ? (int)range.count : STAGED_POINTS;
#pragma unroll
    for (int k = arrived ? WEIGHT : 0; k < INPUTS; k++) {
        if (is_staged_for_all(k))
            continue;
        input_location location = locations[k];
        location.stride = PACKED_INPUTS >> k & 1 ? STAGED_POINTS : location.stride;
        GLOBAL const real *from = input_of(location, index, range) + lane;
        LOCAL real *to = row + staged_offset(k) + lane;
#pragma unroll 32
        for (int i = 0; i < STAGED_POINTS; i += ROW_THREADS) {
            const bool present = wanted != NO_FIT && i + lane < points;
            if (!arrived)
                begin_copy(present, to, from, i);
            else if (present)
                to[i] = weight_from_sigma(to[i]);
        }
    }
}

/* `wanted` is the fit whose data this thread's team needs, or NO_FIT. */
INLINE void stage_for_crew(const fit_arguments *arguments, const input_location *locations, int wanted,
                           bool arrived, LOCAL real *staged) {
    const int first_owner = thread_in_group() - crew_lane() + crew_lane() / ROW_THREADS * TEAM;
#pragma unroll
    for (int turn = 0; turn < ROW_THREADS / TEAM; turn++) {
        const int skipped = turn * (CREW / ROW_THREADS * TEAM), owner = first_owner + skipped;
        stage_rows(arguments, locations, ROW_THREADS == TEAM ? wanted : subgroup_read_int(wanted, owner),
                   arrived, staged + staged_row(first_owner) + staged_row(skipped));
    }
}
#endif

/* For the whole group, once. Returns false if an input that all fits share is invalid. */
INLINE bool stage_shared_inputs(const fit_arguments *arguments, LOCAL real *staged, LOCAL int *flag) {
    bool finite = true;
#if STAGED_POINTS
    input_location locations[LOCATIONS];
    locate_inputs_and_tables(arguments, locations);
#pragma unroll
    for (int k = 0; k < INPUTS; k++)
        if (is_staged_for_all(k))
            finite &=
                stage_for_all(k, GLOBAL_POINTER(const real, locations[k].address),
                              RAGGED ? (int)arguments->points : STAGED_POINTS, staged + staged_offset(k)) ||
                !is_checked_in_staging(k);
    finite = group_all(finite, flag);
#endif
    return finite;
}

/* For a whole crew. Finds the data of the team's fit, and stages them if it is new. */
INLINE void open_inputs(const fit_arguments *arguments, int index, bool is_new, LOCAL real *staged,
                        fit_inputs *inputs) {
    const point_range range = points_of(arguments, index);
    inputs->points = STAGED_POINTS && !RAGGED ? STAGED_POINTS : (point_index)range.count;
    input_location locations[LOCATIONS];
    locate_inputs_and_tables(arguments, locations);
    open_tables(locations, inputs->tables);
#if STAGED_POINTS
    crew_barrier();
    stage_for_crew(arguments, locations, is_new ? index : NO_FIT, false, staged);
    wait_for_copies();
    if (WEIGHTED && !is_staged_for_all(WEIGHT))
        stage_for_crew(arguments, locations, is_new ? index : NO_FIT, true, staged);
    crew_barrier();
#pragma unroll
    for (int k = 0; k < INPUTS; k++)
        inputs->values[k] = staged + staged_offset(k) + team_lane() * POINT_RUN +
                            (is_staged_for_all(k) ? 0 : staged_row(thread_in_group()));
#else
#pragma unroll
    for (int k = 0; k < INPUTS; k++)
        inputs->values[k] = input_of(locations[k], index, range) + team_lane();
#endif
}

#endif
