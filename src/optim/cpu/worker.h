/* What one thread needs to fit, and the parts of the CPU path that use it. */
#ifndef OPTGPU_OPTIM_CPU_WORKER_H
#define OPTGPU_OPTIM_CPU_WORKER_H

#include "model/machine.h"
#include "optim/iteration/progress.h"
#include "optim/job.h"

#include <stdatomic.h>

typedef struct {
    /* Workers lie side by side, and must not share a cache line. */
    _Alignas(VECTOR_BYTES) const fit_job *job;
    int n;
    machine quick;
    machine careful;
    fit_progress fits[LANES];
    fit_failures failures;
    const real **inputs;   /* the tile of each input */
    double *totals;        /* sums over many tiles, which fp32 could not hold */
    real *memory;          /* holds the fits' arrays and those below */
    real *lane_parameters; /* LANES for each parameter */
    real *lane_sums;       /* LANES for each entry of a system */
    real *lane_data;       /* LANES for each point of each input, while lanes are fits */
    real *last_row;        /* LANES for each input */
    real *weights;         /* one tile */
    real *columns;         /* one tile for each column of [J r] */
    real *triangle;
    real *row;
} worker;

#define worker_init VARIANT(optgpu_worker_init)
#define worker_release VARIANT(optgpu_worker_release)
#define worker_begin VARIANT(optgpu_worker_begin)
#define worker_advance VARIANT(optgpu_worker_advance)
#define worker_finish VARIANT(optgpu_worker_finish)
#define inputs_are_valid VARIANT(optgpu_inputs_are_valid)
#define sum_products VARIANT(optgpu_sum_products)
#define rotate_tile VARIANT(optgpu_rotate_tile)
#define evaluate_by_points VARIANT(optgpu_evaluate_by_points)
#define fit_in_lanes VARIANT(optgpu_fit_in_lanes)

/* A worker may be released whether or not this succeeded. */
bool worker_init(worker *w, const fit_job *job, bool lanes_are_fits);
void worker_release(worker *w);

/* Checks one fit's own inputs, or those that all fits share. */
bool inputs_are_valid(const fit_job *job, int64_t index, bool shared);

void worker_begin(const worker *w, fit_progress *fit, int64_t index, bool shared_inputs_are_valid);

/* Passes on an evaluation: the one in `tried`, or with lane >= 0 the quick machine's sums in that lane. */
void worker_advance(const worker *w, fit_progress *fit, int lane);

void worker_finish(worker *w, fit_progress *fit, int64_t index);

/* Adds the products of the quick machine's columns to lane_sums. */
void sum_products(worker *w, int rows);

/* Adds the first `count` points of the careful machine's tile to the triangle, and returns their cost. */
real rotate_tile(worker *w, int count);

/* Fills fit->tried, with the points shared out among `parts` workers. */
void evaluate_by_points(worker *workers, int parts, fit_progress *fit, int64_t index);

/* Fits whatever it can take from `next_fit`, one fit to a lane. */
void fit_in_lanes(worker *w, _Atomic int64_t *next_fit, bool shared_inputs_are_valid);

INLINE const real *input_of(const fit_job *job, int k, int64_t index) {
    return (const real *)(const void *)job->inputs[k].values + index * job->inputs[k].stride;
}

INLINE bool is_sigma(const fit_job *job, int k) { return k == job->model->variable_count + 1; }

#endif
