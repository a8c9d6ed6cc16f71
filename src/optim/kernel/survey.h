/* A team's first pass over its points, which needs no model. */
#ifndef OPTGPU_OPTIM_KERNEL_SURVEY_H
#define OPTGPU_OPTIM_KERNEL_SURVEY_H

#include "optim/iteration/start.h"
#include "optim/kernel/points.h"

/* The number of missing points travels in two parts, so that each is exact in a real. */
enum { LARGEST, EMPTY_BIN, MISSING_LOW, MISSING_HIGH, FINDINGS };
#define MISSING_SPLIT 4096

/* Zero times anything that is not finite is NaN, so `probe` stays 0 on valid data. */
INLINE void survey_point(const fit_inputs *inputs, point_index at, real *probe, real *found,
                         point_index *missing) {
    real point[WEIGHT + 1];
    if (!read_point(inputs, at, point)) {
        ++*missing;
        return;
    }
#pragma unroll
    for (int k = 0; k < INPUTS; k++)
        if (!is_checked_in_staging(k))
            *probe += 0 * point[k];
    found[LARGEST] = real_max(found[LARGEST], fabs(point[OBSERVED] * point[WEIGHT]));
    if (LOSS == LOSS_POISSON && point[OBSERVED] < 1) {
        found[EMPTY_BIN] = 1;
        *probe += real_min(point[OBSERVED], 0);
    }
}

INLINE data_survey survey_data(const fit_inputs *inputs, LOCAL real *scratch) {
    real probe = 0, found[FINDINGS] = {0, 0, 0, 0};
    point_index missing = 0;
    FOR_EACH_POINT(inputs, survey_point(inputs, at, &probe, found, &missing));
    found[LARGEST] = probe == 0 ? real_min(found[LARGEST], REAL_MAX) : INFINITY;
    found[MISSING_LOW] = (real)(missing % MISSING_SPLIT);
    found[MISSING_HIGH] = (real)(missing / MISSING_SPLIT);
    team_reduce(SKIPS_MISSING          ? FINDINGS
                : LOSS == LOSS_POISSON ? EMPTY_BIN + 1
                                       : 1,
                MISSING_LOW, found, scratch);
    data_survey data;
    /* The compiler must see when this is a constant, or much that follows from it takes registers. */
    data.points = inputs->points;
    if (SKIPS_MISSING)
        data.points -= (point_index)found[MISSING_HIGH] * MISSING_SPLIT + (point_index)found[MISSING_LOW];
    data.largest = found[LARGEST];
    data.valid = is_finite(found[LARGEST]);
    data.weighted = WEIGHTED;
    data.has_empty_bin = found[EMPTY_BIN] != 0;
    return data;
}

#endif
