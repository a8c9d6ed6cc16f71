#include "optim/cpu/tile.h"

#include <string.h>

enum { MOST_PREFETCHED_INPUTS = 4 };

void tile_lay_out(row_tile *tile, const fit_job *job, workspace *space) {
    const int n = job->model->parameter_count;
    *tile = (row_tile){.job = job, .n = n};
    CARVE(space, tile->inputs, job->model->variable_count + 2);
    CARVE(space, tile->views, n + 1);
    CARVE(space, tile->factors, n);
    CARVE(space, tile->columns, (int64_t)(n + 1) * TILE);
    CARVE(space, tile->padded_inputs, (int64_t)job->input_count * TILE);
    CARVE(space, tile->weights, TILE);
    CARVE(space, tile->multipliers, TILE);
    CARVE(space, tile->zeros, TILE);
    if (!space->memory)
        return;
    fill_reals(TILE, tile->zeros, 0);
    fill_reals(n, tile->factors, 1);
    tile->inputs[job->model->variable_count] = tile->zeros;
}

/* A tile reads its inputs in bursts, which the processor's own prefetching does not foresee. */
static void prefetch_next_tile(const row_tile *tile, int64_t points_left) {
    const int count = (int)smaller(points_left, TILE);
    for (int k = 0; k < tile->job->input_count && k < MOST_PREFETCHED_INPUTS; k++)
        for (int i = 0; i < count; i += LANES)
            __builtin_prefetch(tile->inputs[k] + TILE + i, 0, 2);
}

void tile_bind(row_tile *tile, const evaluation *request, int64_t first, int count) {
    const fit_job *job = tile->job;
    const int weight = job->model->variable_count + 1, padded_count = rows_for(count) * LANES;
    for (int k = 0; k < job->input_count; k++) {
        tile->inputs[k] = input_of(job, k, request->fit) + first;
        if (count < padded_count) {
            real *padded = tile->padded_inputs + (ptrdiff_t)k * TILE;
            fill_reals(LANES, padded + padded_count - LANES, tile->inputs[k][0]);
            tile->inputs[k] = memcpy(padded, tile->inputs[k], (size_t)count * sizeof *padded);
        }
    }
    prefetch_next_tile(tile, job_points_of(job, request->fit) - first - TILE);
    if (job->weighted) {
        const real *sigma = tile->inputs[weight], unit = (real)request->unit;
        real *weights = tile->weights;
#pragma omp simd
        for (int i = 0; i < padded_count; i++)
            weights[i] = weight_from_sigma(sigma[i]) * unit;
    } else if (request->careful) {
        fill_reals(padded_count, tile->weights, (real)request->point_unit);
    }
    tile->inputs[weight] = tile->weights;
}

/* Poisson's loss needs the model's own value, which a difference from the count may have lost. */
static const real *subtrahends(const row_tile *tile) {
    return tile->job->loss == LOSS_POISSON ? tile->zeros : tile->inputs[tile->job->model->variable_count];
}

void tile_from_machine(row_tile *tile, machine *m, int count) {
    const real **observed = &tile->inputs[tile->job->model->variable_count], *observations = *observed;
    *observed = subtrahends(tile);
    machine_run(m, tile->inputs, rows_for(count));
    *observed = observations;
    for (int j = 0; j <= tile->n; j++)
        tile->views[j] = machine_column(m, j);
    if (reweighs(tile->job))
        tile_reweigh(tile, count);
}

/* A column is read in place if it needs neither weights nor padding. */
static tile_view weighted_column(const row_tile *tile, int j, const real *values, bool has_weights, int count) {
    if (!has_weights && count % LANES == 0)
        return (tile_view){values, LANES};
    real *column = tile_room(tile, j);
    const real *weights = tile->weights;
#pragma omp simd
    for (int i = 0; i < count; i++)
        column[i] = has_weights ? values[i] * weights[i] : values[i];
    for (int i = count; i % LANES != 0; i++)
        column[i] = 0;
    return (tile_view){column, LANES};
}

void tile_from_values(row_tile *tile, const evaluation *request, const real *values, const real *jacobian,
                      int64_t pitch, int count) {
    const bool has_weights = tile->job->weighted || request->careful;
    const real *observed = subtrahends(tile);
    real *residuals = tile_room(tile, tile->n);
#pragma omp simd
    for (int i = 0; i < count; i++)
        residuals[i] = values[i] - observed[i];
    tile->views[tile->n] = weighted_column(tile, tile->n, residuals, has_weights, count);
    for (int j = tile->first_column; j < tile->n; j++)
        tile->views[j] = weighted_column(tile, j, jacobian + j * pitch, has_weights, count);
    if (reweighs(tile->job))
        tile_reweigh(tile, count);
}
