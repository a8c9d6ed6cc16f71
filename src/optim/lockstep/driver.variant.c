/* Keeps the evaluator busy: a slot whose fit has ended takes the next one. */
#include "optim/lockstep/driver.h"

#include "core/error.h"
#include "optim/cpu/instance.h"
#include "optim/lockstep/slot.h"
#include "optim/pacing.h"

#include <omp.h>
#include <stdlib.h>

/* With fewer entries of systems in a round, waking threads takes longer than the round. */
enum { LEAST_ENTRIES_FOR_THREADS = 1 << 16 };

typedef struct {
    real *spare, *lengths, *row;
    bool *holding;
} thread_scratch;

typedef struct {
    const fit_job *job;
    evaluator *model;
    job_outcome *outcome;
    fit_settings settings; /* the job's, until it is cancelled */
    int n, threads;
    int64_t capacity;
    int64_t running; /* the first slots */
    fit_slot *slots;
    evaluation *requests;
    fit_survey *surveys;
    int64_t first_surveyed, surveyed_end;
    thread_scratch *scratch;
    real *memory, *lapack_space, *svd_space;
    memory_pool own_pool;
    void *systems; /* two for each slot, which trade places when a trial is accepted */
} lockstep;

/* Run once without memory to measure it, and again to hand it out. */
static size_t lay_out(lockstep *run, bool uses_lapack) {
    const int64_t n = run->n, system = EVALUATION_SIZE(n);
    int64_t used = 0;
#define PLACE(member, count) \
    ((member) = run->memory ? (void *)(run->memory + used) : NULL, used += round_up(count, LANES))
    if (uses_lapack)
        PLACE(run->lapack_space, wide_space_size(run->n));
    if (run->settings.step_solver == SOLVER_SVD)
        PLACE(run->svd_space, shortest_step_space(run->n));
    for (thread_scratch *scratch = run->scratch; scratch < run->scratch + run->threads; scratch++) {
        PLACE(scratch->spare, system);
        PLACE(scratch->lengths, n);
        PLACE(scratch->row, n + 1);
        PLACE(scratch->holding, n);
    }
    for (int64_t k = 0; k < run->capacity; k++) {
        fit_progress *fit = &run->slots[k].fit;
        *fit = progress_for(run->job);
        PLACE(fit->trial, n);
        PLACE(fit->best, n);
        PLACE(fit->scale, n);
        PLACE(fit->lower, n);
        PLACE(fit->upper, n);
        PLACE(fit->held, n);
        if (job_has_callback(run->job))
            PLACE(fit->muted_by, 2 * n * (int64_t)(sizeof *fit->muted_by / sizeof(real)));
        if (run->model->jacobian_error > 0) {
            step_plan *steps = &run->slots[k].steps;
            PLACE(fit->column_errors, n);
            PLACE(run->slots[k].trip.home, n);
            PLACE(steps->columns, n * (int64_t)(sizeof *steps->columns / sizeof(real)));
            PLACE(steps->probes, n * (int64_t)(sizeof *steps->probes / sizeof(real)));
            PLACE(steps->findings, n * (int64_t)(sizeof *steps->findings / sizeof(real)));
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
    return (size_t)used;
}

static memory_pool *pool_for_systems(lockstep *run) {
    return run->model->systems ? run->model->systems : &run->own_pool;
}

static optgpu_status allocate(lockstep *run) {
    const int64_t system_bytes = round_up(EVALUATION_SIZE((int64_t)run->n), LANES) * (int64_t)sizeof(real);
    TRY(optgpu_pool_take(pool_for_systems(run), 2 * run->capacity * system_bytes, &run->systems));
    run->slots = calloc((size_t)run->capacity, sizeof *run->slots);
    run->requests = calloc((size_t)run->capacity, sizeof *run->requests);
    run->surveys = calloc((size_t)run->model->most_at_once, sizeof *run->surveys);
    run->scratch = calloc((size_t)run->threads, sizeof *run->scratch);
    if (!run->slots || !run->requests || !run->surveys || !run->scratch)
        return FAIL_NO_MEMORY("the fit's workspace");
    const bool uses_lapack = run->threads == 1 && wide_may_be_used(run->n, run->job->cpu_threads);
    run->memory = aligned_alloc(VECTOR_BYTES, lay_out(run, uses_lapack) * sizeof(real));
    lay_out(run, uses_lapack);
    return run->memory ? OPTGPU_OK : FAIL_NO_MEMORY("the fit's workspace");
}

static void lend_scratch(fit_progress *fit, const thread_scratch *scratch) {
    fit->spare = scratch->spare;
    fit->lengths = scratch->lengths;
    fit->row = scratch->row;
    fit->holding = scratch->holding;
}

static fit_failures failure_of(const fit_slot *slot) {
    return (fit_failures){slot->fit.state != FIT_CONVERGED, slot->index, slot->fit.state};
}

static void store(const lockstep *run, fit_slot *slot) {
    const fit_failures failure = failure_of(slot);
    if (!is_refused(run->job, &failure))
        store_results(&slot->fit, run->job, slot->index);
}

/* Frees the slots whose results are stored. */
static void retire(lockstep *run) {
    for (int64_t k = run->running - 1; k >= 0; k--) {
        const fit_slot ended = run->slots[k];
        if (ended.fit.state == FIT_RUNNING)
            continue;
        add_failures(&run->outcome->failures, failure_of(&ended));
        run->job->statistics[OPTGPU_FIT_PROMOTIONS] += ended.was_promoted;
        run->slots[k] = run->slots[--run->running];
        run->slots[run->running] = ended;
    }
}

static optgpu_status admit(lockstep *run, int64_t end) {
    for (int64_t *next = &run->outcome->begun; run->running < run->capacity && *next < end; ++*next) {
        if (*next >= run->surveyed_end) {
            run->first_surveyed = *next;
            run->surveyed_end = smaller(*next + run->model->most_at_once, end);
            TRY(run->model->survey(run->model, *next, run->surveyed_end - *next, run->surveys));
        }
        fit_slot *slot = &run->slots[run->running];
        lend_scratch(&slot->fit, run->scratch);
        slot_begin(slot, run->job, *next, run->surveys[*next - run->first_surveyed]);
        if (slot->fit.state == FIT_RUNNING) {
            run->running++;
        } else {
            store(run, slot);
            add_failures(&run->outcome->failures, failure_of(slot));
        }
    }
    return OPTGPU_OK;
}

/* The fits keep the best point that they have. */
static void stop_for_model(lockstep *run) {
    run->outcome->cancelled = run->outcome->stopped_by_model = true;
    for (fit_slot *slot = run->slots; slot < run->slots + run->running; slot++) {
        lend_scratch(&slot->fit, run->scratch);
        slot_stop(slot, run->job);
        store(run, slot);
    }
}

static void advance_all(lockstep *run) {
#pragma omp parallel for num_threads(run->threads) if (run->threads > 1 && run->running > 1) \
    schedule(dynamic, 4)
    for (int64_t k = 0; k < run->running; k++) {
        fit_slot *slot = &run->slots[k];
        lend_scratch(&slot->fit, &run->scratch[omp_get_thread_num()]);
        slot_advance(slot, run->job, &run->settings, &run->requests[k]);
        if (slot->fit.state != FIT_RUNNING)
            store(run, slot);
    }
}

static void report_iteration(lockstep *run, int reported) {
    const fit_slot *slot = run->slots;
    if (slot->fit.state == FIT_RUNNING && slot->fit.iterations > reported)
        optgpu_report_iteration(run->job, run->outcome, slot->index, reported, slot_best_cost(slot));
    if (run->outcome->cancelled)
        run->settings.max_iterations = CANCELLED;
}

static optgpu_status run_round(lockstep *run) {
    for (int64_t k = 0; k < run->running; k++)
        run->requests[k] = slot_request(&run->slots[k]);
    const int reported = run->slots->fit.iterations;
    const optgpu_status status = run->model->evaluate(run->model, run->requests, run->running);
    if (status == OPTGPU_CANCELLED) {
        stop_for_model(run);
    } else {
        TRY(status);
        for (int64_t k = 0; k < run->running; k++)
            run->job->statistics[OPTGPU_FIT_MIXED_EVALUATIONS] += run->requests[k].is_approximate;
        advance_all(run);
        if (optgpu_reports_iterations(run->job))
            report_iteration(run, reported);
    }
    retire(run);
    return OPTGPU_OK;
}

static optgpu_status run_chunks(lockstep *run) {
    const fit_job *job = run->job;
    job_outcome *outcome = run->outcome;
    const int64_t chunk =
        optgpu_reports_iterations(job) ? 1 : optgpu_fits_per_report(job, run->capacity * job_mean_points(job));
    while (outcome->begun < job->fits && !outcome->cancelled) {
        const int64_t end = smaller(outcome->begun + chunk, job->fits);
        TRY(admit(run, end));
        while (run->running > 0) {
            TRY(run_round(run));
            if (!outcome->cancelled)
                TRY(admit(run, end));
        }
        optgpu_report_chunk(job, outcome, end);
    }
    return OPTGPU_OK;
}

optgpu_status VARIANT(optgpu_drive)(const fit_job *job, evaluator *model, job_outcome *outcome) {
    lockstep run = {.job = job,
                    .model = model,
                    .outcome = outcome,
                    .settings = job->settings,
                    .n = job->model->parameter_count,
                    .capacity = optgpu_reports_iterations(job) ? 1 : smaller(model->most_at_once, job->fits)};
    /* The SVD is LAPACK's, which has threads of its own. */
    const bool is_worth_threads = job->settings.step_solver != SOLVER_SVD && run.capacity > 1 &&
                                  run.capacity * EVALUATION_SIZE(run.n) >= LEAST_ENTRIES_FOR_THREADS;
    run.threads = is_worth_threads ? (int)smaller(job->cpu_threads, run.capacity) : 1;
    optgpu_status status = allocate(&run);
    if (status == OPTGPU_OK)
        status = run_chunks(&run);
    optgpu_pool_give_back(pool_for_systems(&run), run.systems);
    optgpu_pool_release(&run.own_pool);
    free(run.memory);
    free(run.scratch);
    free(run.surveys);
    free(run.requests);
    free(run.slots);
    return status;
}
