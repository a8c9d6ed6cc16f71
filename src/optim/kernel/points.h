/* How a team walks over its points, and what a loss makes of each. */
#ifndef OPTGPU_OPTIM_KERNEL_POINTS_H
#define OPTGPU_OPTIM_KERNEL_POINTS_H

#include "optim/kernel/inputs.h"
#include "optim/kernel/team.h"

#define N PARAMETERS
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)

/* The team's threads take runs of points in turn, which local memory delivers with one load. What is left they
 * take one by one. `step` is done for each of this thread's points, `at`. */
#define FOR_EACH_POINT(inputs, step) \
    do { \
        const point_index turns = (inputs)->points / (TEAM * POINT_RUN); \
        UNROLL_BY(RUN_UNROLL) \
        for (point_index turn = 0; turn < turns; turn++) { \
            UNROLL_BY(POINT_RUN) \
            for (int i = 0; i < POINT_RUN; i++) { \
                const point_index at = turn * (TEAM * POINT_RUN) + i; \
                step; \
            } \
        } \
        UNROLL_BY(POINT_RUN) \
        for (int i = 0; i < POINT_RUN; i++) { \
            const point_index at = in_single_file(turns * POINT_RUN + i); \
            if (i * TEAM + team_lane() < (inputs)->points % (TEAM * POINT_RUN)) \
                step; \
        } \
    } while (0)

/* Where this thread's point lies in a turn in which each takes one. */
INLINE point_index in_single_file(point_index turn) { return turn * TEAM - team_lane() * (POINT_RUN - 1); }

/* Poisson's loss needs the model's own value, which a difference from the count may have lost. */
INLINE real take_count(real *point) {
    const real count = point[OBSERVED];
    point[OBSERVED] = LOSS == LOSS_POISSON ? 0 : count;
    return count;
}

/* Returns the point's loss. Only a robust one sets *pull. */
INLINE real weigh_row(const fit_progress *fit, real count, real *row, real *pull) {
    if (LOSS == LOSS_SQUARES)
        return row[N] * row[N];
    real weight = 1;
    const real cost = LOSS == LOSS_POISSON
                          ? weigh_count(count, fit->loss_floor, &row[N], &weight)
                          : weigh_outlier(LOSS, scale_in_units(fit), fit->loss_floor, &row[N], &weight, pull);
    UNROLL
    for (int j = 0; j < N; j++)
        row[j] *= weight;
    return cost;
}

#endif
