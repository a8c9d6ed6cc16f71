/* A team's passes over its fit's points. They call the model's generated functions, quick_* and careful_*. */
#ifndef OPTGPU_OPTIM_KERNEL_PASSES_H
#define OPTGPU_OPTIM_KERNEL_PASSES_H

#include "optim/iteration/start.h"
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

/* The number of missing points travels in two parts, so that each is exact in a real. */
enum { LARGEST, EMPTY_BIN, MISSING_LOW, MISSING_HIGH, FINDINGS };
#define MISSING_SPLIT 4096

/* Zero times anything that is not finite is NaN, so `probe` stays 0 on valid data. */
INLINE void survey_point(const fit_inputs *inputs, point_index turn, real *probe, real *found,
                         point_index *missing) {
    real point[WEIGHT + 1];
    if (!read_point(inputs, turn, point)) {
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
    FOR_EACH_TURN(inputs, POINT_UNROLL, survey_point(inputs, turn, &probe, found, &missing));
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

INLINE void sum_point(const fit_progress *fit, const fit_inputs *inputs, point_index turn,
                      const quick_terms *terms, real *sums) {
    real point[WEIGHT + 1], row[N + 1];
    /* A branch would keep the unrolled points from overlapping. */
    const bool present = read_point(inputs, turn, point);
    const real count = take_count(point);
    quick_row(inputs->tables, terms, point, row);
    real pull = 0;
    const real cost = weigh_row(fit, count, row, &pull);
    UNROLL
    for (int j = 0; j <= N; j++)
        row[j] = present ? row[j] : 0;
    sums[AT(N, N)] += LOSS == LOSS_SQUARES ? row[N] * row[N] : present ? cost : 0;
    sums[PULL(N)] += present ? pull * pull : 0;
    UNROLL
    for (int j = 0; j <= N; j++) {
        UNROLL
        for (int i = 0; i <= j && i < N; i++)
            sums[AT(i, j)] += row[i] * row[j];
    }
}

INLINE void evaluate_quickly(fit_progress *fit, const fit_inputs *inputs) {
    quick_terms terms;
    real factors[N], sums[EVALUATION_SIZE(N)];
    quick_hoist(inputs->tables, fit->trial, &terms, factors);
    fill_reals(EVALUATION_SIZE(N), sums, 0);
    FOR_EACH_TURN(inputs, POINT_UNROLL, sum_point(fit, inputs, turn, &terms, sums));
    UNROLL
    for (int entry = 0; entry < TRIED_SIZE; entry++)
        sums[entry] = neighbours_sum(sums[entry]);
    sums_apply_factors(N, sums, factors);
    copy_reals(TRIED_SIZE, fit->tried, sums);
}

INLINE void evaluate_carefully(fit_progress *fit, const fit_inputs *inputs) {
    careful_terms terms;
    real factors[N], cost = 0, pulls = 0;
    careful_hoist(inputs->tables, fit->trial, &terms, factors);
    fill_reals(SYSTEM_SIZE(N), fit->tried, 0);
    KEEP_ROLLED
    for (point_index turn = 0; turn * TEAM + team_lane() < inputs->points; turn++) {
        real point[WEIGHT + 1];
        if (!read_point(inputs, turn, point))
            continue;
        const real count = take_count(point) * point_unit(fit);
        point[WEIGHT] *= point_unit(fit);
        careful_row(inputs->tables, &terms, point, fit->row);
        real pull = 0;
        cost += weigh_row(fit, count, fit->row, &pull);
        pulls += pull * pull;
        UNROLL_IN_KERNEL
        for (int j = 0; j < N; j++)
            fit->row[j] = is_fixed(fit, j) ? 0 : fit->row[j] * factors[j];
        triangle_add_row(N, fit->tried, fit->row);
    }
    if (NEIGHBOURS > 1)
        neighbours_merge_triangles(fit);
    fit->tried[AT(N, N)] = neighbours_sum(cost);
    if (is_robust(LOSS))
        fit->tried[PULL(N)] = neighbours_sum(pulls);
}

#endif
