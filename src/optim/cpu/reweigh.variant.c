/* Changes a tile of rows as the loss and the missing points demand. */
#include "core/vector_math.h"

#include "optim/cpu/tile.h"

static void mark_present_points(row_tile *tile, int count) {
    real *present = tile->multipliers;
    fill_reals(count, present, 1);
    for (int i = count; i % LANES != 0; i++)
        present[i] = 0;
    for (int k = 0; k < tile->job->input_count; k++) {
        const real *values = tile->inputs[k];
#pragma omp simd
        for (int i = 0; i < count; i++)
            present[i] = values[i] != values[i] ? 0 : present[i];
    }
}

INLINE void weigh_points(row_tile *tile, int loss, int rows) {
    const real *modelled = tile->views[tile->n].values,
               *observed = tile->inputs[tile->job->model->variable_count];
    real *multipliers = tile->multipliers, *residuals = tile_room(tile, tile->n);
    fill_reals(LANES, tile->losses, 0);
    fill_reals(LANES, tile->pulls, 0);
    for (int first = 0; first < rows * LANES; first += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const int i = first + lane;
            const bool present = multipliers[i] != 0;
            real weight = 1, pull = 0, residual = modelled[i];
            const real cost = loss == LOSS_SQUARES ? residual * residual
                              : loss == LOSS_POISSON
                                  ? weigh_count(observed[i] * tile->count_units[lane], tile->loss_floors[lane],
                                                &residual, &weight)
                                  : weigh_outlier(loss, tile->loss_scales[lane], tile->loss_floors[lane],
                                                  &residual, &weight, &pull);
            multipliers[i] = present ? weight : 0;
            residuals[i] = present ? residual : 0;
            tile->losses[lane] += present ? cost : 0;
            tile->pulls[lane] += present ? pull * pull : 0;
        }
    }
    tile->views[tile->n] = (tile_view){residuals, LANES};
}

void tile_reweigh(row_tile *tile, int count) {
#define WEIGH_BY(loss) \
    case loss: \
        weigh_points(tile, loss, rows); \
        break;
    const int rows = rows_for(count);
    mark_present_points(tile, count);
    switch (tile->job->loss) {
        WEIGH_BY(LOSS_HUBER)
        WEIGH_BY(LOSS_CAUCHY)
        WEIGH_BY(LOSS_SOFT_L1)
        WEIGH_BY(LOSS_POISSON)
    default:
        weigh_points(tile, LOSS_SQUARES, rows);
    }
    for (int j = tile->first_column; j < tile->n; j++) {
        const tile_view view = tile->views[j];
        real *column = tile_room(tile, j);
        for (int row = 0; row < rows; row++) {
            const real *multipliers = tile->multipliers + (ptrdiff_t)row * LANES;
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++) {
                const real product = multipliers[lane] * view.values[row * view.step + lane];
                column[row * LANES + lane] = multipliers[lane] == 0 ? 0 : product;
            }
        }
        tile->views[j] = (tile_view){column, LANES};
    }
}
