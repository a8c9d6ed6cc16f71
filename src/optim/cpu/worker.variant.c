/* A worker's memory, and its steps of the iteration. */
#include "optim/cpu/worker.h"

#include "optim/cpu/instance.h"
#include "optim/iteration/iteration.h"

#include <stdlib.h>

/* Run once without memory to measure it, and again to hand it out. */
static size_t lay_out(worker *w, bool lanes_are_fits) {
    const int64_t n = w->n, system = EVALUATION_SIZE(n), inputs = w->job->careful->input_count;
    int64_t used = 0;
#define PLACE(member, count) \
    ((member) = w->memory ? (void *)(w->memory + used) : NULL, used += round_up(count, LANES))
    if (w->uses_lapack)
        PLACE(w->lapack_space, wide_space_size(w->n));
    for (int lane = 0; lane < (lanes_are_fits ? LANES : 1); lane++) {
        fit_progress *fit = &w->fits[lane];
        PLACE(fit->trial, n);
        PLACE(fit->tried, system);
        PLACE(fit->best, n);
        PLACE(fit->factor, system);
        PLACE(fit->scale, n);
        PLACE(fit->lengths, n);
        PLACE(fit->row, n + 1);
        PLACE(fit->spare, system);
        PLACE(fit->lower, n);
        PLACE(fit->upper, n);
        PLACE(fit->held, n);
        PLACE(fit->holding, n);
        fit->lapack_space = w->lapack_space;
    }
    PLACE(w->lane_parameters, n * LANES);
    PLACE(w->lane_sums, system * LANES);
    PLACE(w->lane_data, lanes_are_fits ? w->job->input_count * w->job->points * LANES : 0);
    PLACE(w->last_row, inputs * LANES);
    PLACE(w->weights, TILE);
    PLACE(w->columns, (n + 1) * TILE);
    PLACE(w->multipliers, TILE);
    PLACE(w->zeros, TILE);
    PLACE(w->triangle, system);
    PLACE(w->row, n + 1);
    return (size_t)used;
}

bool worker_init(worker *w, const fit_job *job, bool lanes_are_fits, bool uses_lapack) {
    *w = (worker){.job = job,
                  .n = job->model->parameter_count,
                  .settings = job->settings,
                  .wants_errors = job_wants_errors(job),
                  .uses_lapack = uses_lapack,
                  .tables = list_tables(job)};
    for (fit_progress *fit = w->fits; fit < w->fits + LANES; fit++)
        *fit = progress_for(job);
    const size_t reals = lay_out(w, lanes_are_fits);
    w->memory = aligned_alloc(VECTOR_BYTES, reals * sizeof(real));
    w->inputs = calloc((size_t)job->careful->input_count + LANES, sizeof *w->inputs);
    w->views = calloc((size_t)w->n + LANES, sizeof *w->views);
    w->totals = calloc((size_t)SYSTEM_SIZE(w->n) + LANES, sizeof *w->totals);
    if (!w->memory || !w->inputs || !w->views || !w->totals || !w->tables)
        return false;
    /* A lane without a fit still computes, on these. */
    for (size_t i = 0; i < reals; i++)
        w->memory[i] = 1;
    lay_out(w, lanes_are_fits);
    fill_reals(TILE, w->zeros, 0);
    return machine_init(&w->quick, job->quick, w->tables) && machine_init(&w->careful, job->careful, w->tables);
}

void worker_release(worker *w) {
    machine_release(&w->quick);
    machine_release(&w->careful);
    free(w->memory);
    free(w->inputs);
    free(w->views);
    free(w->totals);
    free(w->tables);
}

void worker_begin(const worker *w, fit_progress *fit, int64_t index) {
    data_survey data = survey_data(w->job, index);
    data.valid &= read_start(fit, w->job, index) && w->shared_inputs_are_valid;
    fit_begin(w->n, fit, data, w->wants_errors);
}

INLINE void take_sums(int n, const worker *w, fit_progress *fit, int lane) {
    if (lane >= 0) {
        UNROLL
        for (int j = 0; j <= n; j++) {
            UNROLL
            for (int i = 0; i <= j; i++)
                fit->tried[AT(i, j)] = w->lane_sums[AT(i, j) * LANES + lane];
        }
        fit->tried[PULL(n)] = w->lane_sums[PULL(n) * LANES + lane];
    }
}

#define ADVANCE_UNROLLED(count) \
    case count: \
        take_sums(count, w, fit, lane); \
        fit_advance(count, fit, &w->settings); \
        return;

void worker_advance(const worker *w, fit_progress *fit, int lane) {
#ifndef __OPTIMIZE_SIZE__
    switch (w->n) {
        ADVANCE_UNROLLED(2)
        ADVANCE_UNROLLED(3)
        ADVANCE_UNROLLED(4)
        ADVANCE_UNROLLED(5)
        ADVANCE_UNROLLED(6)
        ADVANCE_UNROLLED(7)
    default:
        break;
    }
#endif
    take_sums(w->n, w, fit, lane);
    advance_on_host(w->n, fit, &w->settings);
}

void worker_finish(worker *w, fit_progress *fit, int64_t index) {
    if (fit->state != FIT_CONVERGED)
        add_failures(&w->failures, (fit_failures){1, index, fit->state});
    if (!is_refused(w->job, &w->failures))
        store_results(fit, w->job, index);
}
