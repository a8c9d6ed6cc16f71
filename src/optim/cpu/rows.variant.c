/* Computes a tile of rows of [J r], as the loss and the missing points leave them. */
#include "model/vector_math.h"

#include "optim/cpu/worker.h"

static void mark_present_points(worker *w, int count) {
    real *present = w->multipliers;
    fill_reals(count, present, 1);
    for (int k = 0; k < w->job->input_count; k++) {
        const real *values = w->inputs[k];
#pragma omp simd
        for (int i = 0; i < count; i++)
            present[i] = values[i] != values[i] ? 0 : present[i];
    }
}

INLINE void weigh_points(worker *w, int loss, int rows) {
    const real *modelled = w->views[w->n].values, *observed = w->inputs[w->job->model->variable_count];
    real *multipliers = w->multipliers, *residuals = w->columns + (ptrdiff_t)w->n * rows * LANES;
    fill_reals(LANES, w->losses, 0);
    fill_reals(LANES, w->pulls, 0);
    for (int first = 0; first < rows * LANES; first += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const int i = first + lane;
            const bool present = multipliers[i] != 0;
            real weight = 1, pull = 0, residual = modelled[i];
            const real cost =
                loss == LOSS_SQUARES ? residual * residual
                : loss == LOSS_POISSON
                    ? weigh_count(observed[i] * w->count_units[lane], w->loss_floors[lane], &residual, &weight)
                    : weigh_outlier(loss, w->loss_scales[lane], w->loss_floors[lane], &residual, &weight,
                                    &pull);
            multipliers[i] = present ? weight : 0;
            residuals[i] = present ? residual : 0;
            w->losses[lane] += present ? cost : 0;
            w->pulls[lane] += present ? pull * pull : 0;
        }
    }
    w->views[w->n] = (tile_view){residuals, LANES};
}

static void reweigh(worker *w, int rows) {
#define WEIGH_BY(loss) \
    case loss: \
        weigh_points(w, loss, rows); \
        break;
    mark_present_points(w, rows * LANES);
    switch (w->job->loss) {
        WEIGH_BY(LOSS_HUBER)
        WEIGH_BY(LOSS_CAUCHY)
        WEIGH_BY(LOSS_SOFT_L1)
        WEIGH_BY(LOSS_POISSON)
    default:
        weigh_points(w, LOSS_SQUARES, rows);
    }
    for (int j = 0; j < w->n; j++) {
        const tile_view view = w->views[j];
        real *column = w->columns + (ptrdiff_t)j * rows * LANES;
        for (int row = 0; row < rows; row++) {
            const real *multipliers = w->multipliers + (ptrdiff_t)row * LANES;
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++) {
                const real product = multipliers[lane] * view.values[row * view.step + lane];
                column[row * LANES + lane] = multipliers[lane] == 0 ? 0 : product;
            }
        }
        w->views[j] = (tile_view){column, LANES};
    }
}

void run_tile(worker *w, machine *m, int rows) {
    /* Poisson's loss needs the model's own value, which a difference from the count may have lost. */
    const real **observed = &w->inputs[w->job->model->variable_count], *counts = *observed;
    *observed = w->job->loss == LOSS_POISSON ? w->zeros : counts;
    machine_run(m, w->inputs, rows);
    *observed = counts;
    for (int j = 0; j <= w->n; j++)
        w->views[j] = machine_column(m, j);
    if (reweighs(w->job))
        reweigh(w, rows);
}
