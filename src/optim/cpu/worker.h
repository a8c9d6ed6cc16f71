/* What one thread needs to fit, and the parts of the CPU path that use it. */
#ifndef OPTGPU_OPTIM_CPU_WORKER_H
#define OPTGPU_OPTIM_CPU_WORKER_H

#include "optim/cpu/data.h"

#include <stdatomic.h>

typedef struct {
    /* Workers lie side by side, and must not share a cache line. */
    _Alignas(VECTOR_BYTES) const fit_job *job;
    int n;
    fit_settings settings; /* the job's, until it is cancelled */
    bool shared_inputs_are_valid;
    bool wants_errors;
    bool uses_lapack;
    model_table *tables;
    machine quick;
    machine careful;
    fit_progress fits[LANES];
    fit_failures failures;
    const real **inputs;   /* the tile of each input */
    tile_view *views;      /* the tile of each column of [J r] */
    double *totals;        /* sums over many tiles, which fp32 could not hold */
    real *memory;          /* holds the fits' arrays and those below */
    real *lane_parameters; /* LANES for each parameter */
    real *lane_sums;       /* LANES for each entry of an evaluation */
    real *lane_data;       /* LANES for each point of each input, while lanes are fits */
    real *last_row;        /* LANES for each input */
    real *weights;         /* one tile */
    real *columns;         /* one tile for each column of [J r] */
    real *multipliers;     /* one tile: what a loss or a gap makes of each row of J */
    real *zeros;           /* one tile */
    real *triangle;
    real *row;
    real *lapack_space; /* which its fits share, or NULL */
    /* For the fit in each lane: what loss.h needs, and the sums of the latest tile's losses and squared pulls.
     */
    real loss_scales[LANES];
    real loss_floors[LANES];
    real count_units[LANES];
    real losses[LANES];
    real pulls[LANES];
} worker;

#define worker_init VARIANT(optgpu_worker_init)
#define worker_release VARIANT(optgpu_worker_release)
#define worker_begin VARIANT(optgpu_worker_begin)
#define worker_advance VARIANT(optgpu_worker_advance)
#define worker_finish VARIANT(optgpu_worker_finish)
#define run_tile VARIANT(optgpu_run_tile)
#define sum_products VARIANT(optgpu_sum_products)
#define rotate_tile VARIANT(optgpu_rotate_tile)
#define evaluate_by_points VARIANT(optgpu_evaluate_by_points)
#define fit_in_lanes VARIANT(optgpu_fit_in_lanes)

/* A worker may be released whether or not this succeeded. */
bool worker_init(worker *w, const fit_job *job, bool lanes_are_fits, bool uses_lapack);
void worker_release(worker *w);

void worker_begin(const worker *w, fit_progress *fit, int64_t index);

/* Passes on an evaluation: the one in `tried`, or with lane >= 0 the sums in that lane of lane_sums. */
void worker_advance(const worker *w, fit_progress *fit, int lane);

void worker_finish(worker *w, fit_progress *fit, int64_t index);

/* Runs a machine on `inputs`, and sets `views`. If the job reweighs, it also sets `losses` and `pulls`, and a
 * point with a NaN among its inputs gives a row of zeros. */
void run_tile(worker *w, machine *m, int rows);

/* Adds the products of the columns in `views` to lane_sums. */
void sum_products(worker *w, int rows);

/* Adds the first `count` points in `views` to the triangle, and their cost and pull to `totals`. One of several
 * threads does it without LAPACK. */
void rotate_tile(worker *w, const fit_progress *fit, int count, bool is_one_of_several);

/* Fills fit->tried, with the points shared out among `parts` workers. */
void evaluate_by_points(worker *workers, int parts, fit_progress *fit, int64_t index);

/* Fits whatever it can take from `next_fit` up to `end`, one fit to a lane. */
void fit_in_lanes(worker *w, _Atomic int64_t *next_fit, int64_t end);

/* Whether rows are changed between the machine and the reduction. */
INLINE bool reweighs(const fit_job *job) {
    return job->loss != LOSS_SQUARES || job->skips_missing || job->offsets;
}

INLINE void set_lane_loss(worker *w, int lane, const fit_progress *fit) {
    w->loss_scales[lane] = scale_in_units(fit);
    w->loss_floors[lane] = fit->loss_floor;
    w->count_units[lane] = point_unit(fit);
}

#endif
