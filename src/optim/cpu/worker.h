/* What it takes to run fits of a formula from start to end: one thread, or a team that shares each fit. */
#ifndef OPTGPU_OPTIM_CPU_WORKER_H
#define OPTGPU_OPTIM_CPU_WORKER_H

#include "optim/cpu/formula.h"

#include <stdatomic.h>

typedef struct {
    /* Workers lie side by side, and must not share a cache line. */
    _Alignas(VECTOR_BYTES) formula_team formula;
    const fit_job *job;
    int n;
    fit_settings settings; /* the job's, until it is cancelled */
    bool shared_inputs_are_valid;
    bool wants_errors;
    fit_progress fits[LANES];
    fit_failures failures;
    workspace space;    /* holds the fits' arrays and, while lanes are fits, those below */
    real *lane_sums;    /* LANES for each entry of an evaluation */
    real *lane_factors; /* the same for its Cholesky factor */
    real *lane_lengths; /* LANES for each column of J */
    real *lengths;      /* those of one lane */
    real *lane_data;    /* LANES for each point of each input */
} worker;

#define worker_init VARIANT(optgpu_worker_init)
#define worker_release VARIANT(optgpu_worker_release)
#define worker_begin VARIANT(optgpu_worker_begin)
#define worker_advance VARIANT(optgpu_worker_advance)
#define worker_step VARIANT(optgpu_worker_step)
#define worker_finish VARIANT(optgpu_worker_finish)
#define fit_in_lanes VARIANT(optgpu_fit_in_lanes)

/* A fit with fixed parameters must take them out of its sums first. */
INLINE bool takes_lane_factor(int n, const fit_progress *fit) { return full_rank(n, fit) == n; }

/* A worker may be released whether or not this succeeded. */
bool worker_init(worker *w, const fit_job *job, int threads, bool lanes_are_fits, bool uses_lapack);
void worker_release(worker *w);

void worker_begin(const worker *w, fit_progress *fit, int64_t index);

/* Passes on an evaluation: the one in `tried`, or with lane >= 0 that lane of lane_factors or lane_sums. */
void worker_advance(const worker *w, fit_progress *fit, int lane);

/* Evaluates one fit with its points in the lanes, and passes that on. */
void worker_step(worker *w, fit_progress *fit, int64_t index);

void worker_finish(worker *w, fit_progress *fit, int64_t index);

/* Fits whatever it can take from `next_fit` up to `end`, one fit to a lane. */
void fit_in_lanes(worker *w, _Atomic int64_t *next_fit, int64_t end);

#endif
