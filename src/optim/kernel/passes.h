/* A team's passes over its fit's points. They call the model's generated functions, quick_* and careful_*. */
#ifndef OPTGPU_OPTIM_KERNEL_PASSES_H
#define OPTGPU_OPTIM_KERNEL_PASSES_H

#include "optim/kernel/points.h"

/* Such a column's square needs no sum. */
INLINE bool is_all_ones(int j) {
    return LOSS == LOSS_SQUARES && !SKIPS_MISSING && !TEAM_IS_GROUP && (COLUMNS_OF_ONES & muting_bit(j)) != 0;
}

INLINE void sum_point(const fit_progress *fit, const fit_inputs *inputs, point_index at,
                      const quick_terms *terms, real *sums) {
    real point[WEIGHT + 1], row[N + 1];
    /* A branch would keep the unrolled points from overlapping. */
    const bool present = read_point(inputs, at, point);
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
    FOR_EACH_POINT(inputs, sum_point(fit, inputs, at, &terms, sums));
    UNROLL
    for (int entry = 0; entry < TRIED_SIZE; entry++)
        sums[entry] = neighbours_sum(sums[entry]);
    UNROLL
    for (int j = 0; j < N; j++)
        if (is_all_ones(j))
            sums[AT(j, j)] = (real)inputs->points;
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
        if (!read_point(inputs, in_single_file(turn), point))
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
        triangle_add_dense_row(N, fit->tried, fit->row);
    }
    if (NEIGHBOURS > 1)
        neighbours_merge_triangles(fit);
    fit->tried[AT(N, N)] = neighbours_sum(cost);
    if (is_robust(LOSS))
        fit->tried[PULL(N)] = neighbours_sum(pulls);
}

#endif
