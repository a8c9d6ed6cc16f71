/* One thread's tile of rows of [J r], from a formula or a callback. */
#ifndef OPTGPU_OPTIM_CPU_TILE_H
#define OPTGPU_OPTIM_CPU_TILE_H

#include "optim/cpu/data.h"
#include "optim/cpu/workspace.h"

typedef struct {
    const fit_job *job;
    int n;
    int first_column;    /* n while only the cost is wanted, else 0 */
    const real **inputs; /* the variables, the observations and the weights */
    tile_view *views;    /* each column of [J r] */
    real *factors;       /* what each column of J has yet to be multiplied by */
    real *columns;       /* room for one tile of each column */
    real *padded_inputs; /* the same for each input */
    real *weights;       /* one tile */
    real *multipliers;   /* one tile: what a loss or a gap makes of each row of J */
    real *zeros;         /* one tile */
    /* For each lane: what loss.h needs, and the sums of the tile's losses and squared pulls. */
    real loss_scales[LANES];
    real loss_floors[LANES];
    real count_units[LANES];
    real losses[LANES];
    real pulls[LANES];
} row_tile;

#define tile_lay_out VARIANT(optgpu_tile_lay_out)
#define tile_bind VARIANT(optgpu_tile_bind)
#define tile_from_machine VARIANT(optgpu_tile_from_machine)
#define tile_from_values VARIANT(optgpu_tile_from_values)
#define tile_reweigh VARIANT(optgpu_tile_reweigh)

void tile_lay_out(row_tile *tile, const fit_job *job, workspace *space);

/* Points the inputs at `count` points of one fit, padded to whole vectors. */
void tile_bind(row_tile *tile, const evaluation *request, int64_t first, int count);

/* These set `views` for the first `count` entries of the inputs, with the loss applied. The columns of
 * `jacobian` lie `pitch` apart. */
void tile_from_machine(row_tile *tile, machine *m, int count);
void tile_from_values(row_tile *tile, const evaluation *request, const real *values, const real *jacobian,
                      int64_t pitch, int count);

/* Applies the loss, and sets `losses` and `pulls`. A point with a NaN among its inputs gives a row of zeros. */
void tile_reweigh(row_tile *tile, int count);

/* Whether rows are changed between the model and the reduction. */
INLINE bool reweighs(const fit_job *job) {
    return job->loss != LOSS_SQUARES || job->skips_missing || job->offsets;
}

INLINE real *tile_room(const row_tile *tile, int j) { return tile->columns + (ptrdiff_t)j * TILE; }

INLINE int rows_for(int count) { return (count + LANES - 1) / LANES; }

#endif
