/* How a team walks over its points, and what a loss makes of each. */
#ifndef OPTGPU_OPTIM_KERNEL_POINTS_H
#define OPTGPU_OPTIM_KERNEL_POINTS_H

#include "optim/kernel/inputs.h"
#include "optim/kernel/team.h"

#define N PARAMETERS
#define PRAGMA(text) _Pragma(#text)
#define UNROLL_BY(count) PRAGMA(unroll count)

/* Runs `step` for each of this thread's points. All threads of a team make the loop's turns together. */
#define FOR_EACH_TURN(inputs, unrolled, step) \
    do { \
        point_index turn = 0; \
        UNROLL_BY(unrolled) \
        for (; turn < (inputs)->points / TEAM; turn++) \
            step; \
        if (team_lane() < (inputs)->points % TEAM) \
            step; \
    } while (0)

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
