/* A worker's memory, and its steps of the iteration. */
#include "optim/cpu/worker.h"

#include "optim/cpu/instance.h"
#include "optim/iteration/iteration.h"

#include <stdlib.h>

static void lay_out(worker *w, bool lanes_are_fits) {
    const int64_t n = w->n, system = EVALUATION_SIZE(n);
    workspace *space = &w->space;
    for (fit_progress *fit = w->fits; fit < w->fits + (lanes_are_fits ? LANES : 1); fit++) {
        CARVE(space, fit->trial, n);
        CARVE(space, fit->tried, system);
        CARVE(space, fit->best, n);
        CARVE(space, fit->factor, system);
        CARVE(space, fit->scale, n);
        CARVE(space, fit->lengths, n);
        CARVE(space, fit->row, n + 1);
        CARVE(space, fit->spare, system);
        CARVE(space, fit->lower, n);
        CARVE(space, fit->upper, n);
        CARVE(space, fit->held, n);
        CARVE(space, fit->holding, n);
        fit->lapack_space = w->formula.team.lapack_space;
        fit->swaps_systems = true;
    }
    if (lanes_are_fits) {
        CARVE(space, w->lane_sums, system * LANES);
        CARVE(space, w->lane_factors, system * LANES);
        CARVE(space, w->lane_lengths, n * LANES);
        CARVE(space, w->lengths, n);
        CARVE(space, w->lane_data, w->job->input_count * w->job->points * LANES);
    }
}

bool worker_init(worker *w, const fit_job *job, int threads, bool lanes_are_fits, bool uses_lapack) {
    *w = (worker){.job = job,
                  .n = job->model->parameter_count,
                  .settings = job->settings,
                  .wants_errors = job_wants_errors(job)};
    for (fit_progress *fit = w->fits; fit < w->fits + LANES; fit++)
        *fit = progress_for(job);
    if (!formula_init(&w->formula, job, threads, uses_lapack))
        return false;
    lay_out(w, lanes_are_fits);
    if (!allocate_measured(&w->space))
        return false;
    lay_out(w, lanes_are_fits);
    /* A lane without a fit still computes, on these. */
    for (int64_t i = 0; i < w->space.bytes / (int64_t)sizeof(real); i++)
        ((real *)w->space.memory)[i] = 1;
    return true;
}

void worker_release(worker *w) {
    formula_release(&w->formula);
    free(w->space.memory);
}

void worker_begin(const worker *w, fit_progress *fit, int64_t index) {
    data_survey data = survey_data(w->job, index);
    data.valid &= read_start(fit, w->job, index) && w->shared_inputs_are_valid;
    fit_begin(w->n, fit, data, w->wants_errors);
}

INLINE void take_lane(int n, const worker *w, fit_progress *fit, int lane) {
    const bool is_factored = lane >= 0 && takes_lane_factor(n, fit);
    fit->given_lengths = is_factored ? w->lengths : NULL;
    if (is_factored) {
        UNROLL
        for (int j = 0; j < n; j++)
            w->lengths[j] = w->lane_lengths[j * LANES + lane];
    }
    if (lane >= 0) {
        const real *system = is_factored ? w->lane_factors : w->lane_sums;
        UNROLL
        for (int j = 0; j <= n; j++) {
            UNROLL
            for (int i = 0; i <= j; i++)
                fit->tried[AT(i, j)] = system[AT(i, j) * LANES + lane];
        }
        fit->tried[PULL(n)] = w->lane_sums[PULL(n) * LANES + lane];
    }
}

#define ADVANCE_UNROLLED(count) \
    case count: \
        take_lane(count, w, fit, lane); \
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
    take_lane(w->n, w, fit, lane);
    advance_on_host(w->n, fit, &w->settings);
}

void worker_step(worker *w, fit_progress *fit, int64_t index) {
    const evaluation request = {.fit = index,
                                .parameters = fit->trial,
                                .lower = fit->constrained ? fit->lower : NULL,
                                .upper = fit->constrained ? fit->upper : NULL,
                                .unit = (double)fit->unit,
                                .point_unit = (double)point_unit(fit),
                                .loss_scale = (double)scale_in_units(fit),
                                .loss_floor = (double)fit->loss_floor,
                                .careful = fit->careful,
                                .system = fit->tried};
    formula_evaluate(&w->formula, &request);
    worker_advance(w, fit, -1);
}

void worker_finish(worker *w, fit_progress *fit, int64_t index) {
    if (fit->state != FIT_CONVERGED)
        add_failures(&w->failures, (fit_failures){1, index, fit->state});
    if (!is_refused(w->job, &w->failures))
        store_results(fit, w->job, index);
}
