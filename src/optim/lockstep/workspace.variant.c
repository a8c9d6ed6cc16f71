#include "optim/lockstep/workspace.h"

#include "core/error.h"
#include "optim/cpu/instance.h"
#include "optim/pacing.h"

#include <stdlib.h>

/* With fewer entries of systems in a list, waking threads takes longer than judging them. */
enum { LEAST_ENTRIES_FOR_THREADS = 1 << 16 };

static void lay_out(lockstep *run, bool uses_lapack) {
    const int64_t n = run->n, system = EVALUATION_SIZE(n);
    workspace *space = &run->space;
    if (uses_lapack)
        CARVE(space, run->lapack_space, wide_space_size(run->n));
    if (run->settings.step_solver == SOLVER_SVD)
        CARVE(space, run->svd_space, shortest_step_space(run->n));
    for (thread_scratch *scratch = run->scratch; scratch < run->scratch + run->threads; scratch++) {
        CARVE(space, scratch->spare, system);
        CARVE(space, scratch->lengths, n);
        CARVE(space, scratch->row, n + 1);
        CARVE(space, scratch->holding, n);
    }
    for (int64_t k = 0; k < run->capacity * run->list_count; k++) {
        fit_progress *fit = &run->slots[k].fit;
        *fit = progress_for(run->job);
        CARVE(space, fit->trial, n);
        CARVE(space, fit->best, n);
        CARVE(space, fit->scale, n);
        if (fit->constrained) {
            CARVE(space, fit->lower, n);
            CARVE(space, fit->upper, n);
            CARVE(space, fit->held, n);
        }
        if (job_has_callback(run->job)) {
            CARVE(space, fit->muted_by, 2 * n);
            CARVE(space, fit->size_at_scale, n);
            CARVE(space, run->slots[k].trip.home, n);
        }
        if (run->model->jacobian_error > 0) {
            step_plan *steps = &run->slots[k].steps;
            CARVE(space, fit->column_errors, n);
            CARVE(space, steps->columns, n);
            CARVE(space, steps->probes, n);
            CARVE(space, steps->findings, n);
        }
        fit->factor = (real *)run->systems + 2 * k * round_up(system, LANES);
        fit->tried = fit->factor + round_up(system, LANES);
        fit->swaps_systems = true;
        fit->lapack_space = run->lapack_space;
        fit->svd_space = run->svd_space;
        fit->shares_steps = job_has_callback(run->job) && run->settings.step_solver == SOLVER_AUTO;
        fit->model_precision = (real)run->job->model_precision;
        fit->evaluator = run->threads == 1 && run->model->add_diagonal ? run->model : NULL;
    }
}

static memory_pool *pool_for_systems(lockstep *run) {
    return run->model->systems ? run->model->systems : &run->own_pool;
}

static optgpu_status allocate(lockstep *run) {
    const int64_t slots = run->capacity * run->list_count;
    const int64_t system_bytes = round_up(EVALUATION_SIZE((int64_t)run->n), LANES) * (int64_t)sizeof(real);
    TRY(optgpu_pool_take(pool_for_systems(run), 2 * slots * system_bytes, &run->systems));
    run->slots = calloc((size_t)slots, sizeof *run->slots);
    run->requests = calloc((size_t)slots, sizeof *run->requests);
    run->surveys = calloc((size_t)run->model->most_at_once, sizeof *run->surveys);
    run->scratch = calloc((size_t)run->threads, sizeof *run->scratch);
    if (!run->slots || !run->requests || !run->surveys || !run->scratch)
        return FAIL_NO_MEMORY("the fit's workspace");
    for (int k = 0; k < run->list_count; k++)
        run->lists[k] = (slot_list){.slots = run->slots + k * run->capacity, run->requests + k * run->capacity};
    const bool uses_lapack = run->threads == 1 && wide_may_be_used(run->n, run->job->cpu_threads);
    lay_out(run, uses_lapack);
    if (!allocate_measured(&run->space))
        return FAIL_NO_MEMORY("the fit's workspace");
    lay_out(run, uses_lapack);
    return OPTGPU_OK;
}

optgpu_status workspace_open(lockstep *run, const fit_job *job, evaluator *model, job_outcome *outcome) {
    const bool takes_one_fit = optgpu_reports_iterations(job);
    *run = (lockstep){.job = job,
                      .model = model,
                      .outcome = outcome,
                      .settings = job->settings,
                      .n = job->model->parameter_count,
                      .list_count = model->collect && !takes_one_fit ? MOST_LISTS_IN_FLIGHT : 1,
                      .capacity = takes_one_fit ? 1 : smaller(model->most_at_once, job->fits)};
    /* The SVD is LAPACK's, which has threads of its own. */
    const bool is_worth_threads = job->settings.step_solver != SOLVER_SVD && run->capacity > 1 &&
                                  run->capacity * EVALUATION_SIZE(run->n) >= LEAST_ENTRIES_FOR_THREADS;
    run->threads = is_worth_threads ? (int)smaller(job->cpu_threads, run->capacity) : 1;
    return allocate(run);
}

void workspace_close(lockstep *run) {
    optgpu_pool_give_back(pool_for_systems(run), run->systems);
    optgpu_pool_release(&run->own_pool);
    free(run->space.memory);
    free(run->scratch);
    free(run->surveys);
    free(run->requests);
    free(run->slots);
}
