/* Keeps the evaluator busy: a slot whose fit has ended takes the next one, and lists of slots take turns. */
#include "optim/lockstep/driver.h"

#include "core/error.h"
#include "optim/cpu/instance.h"
#include "optim/lockstep/workspace.h"
#include "optim/pacing.h"

#include <omp.h>

/* In the request of a slot whose results are stored. */
enum { NO_FIT = -1 };

enum {
    TAKINGS_PER_THREAD = 8,
    /* Of the Jacobians between two progress reports. With fewer, a GPU waits for its launches. */
    LEAST_CHUNK_ENTRIES = 1 << 24
};

static void lend_scratch(const lockstep *run, fit_progress *fit) {
    const thread_scratch *scratch = &run->scratch[omp_get_thread_num()];
    fit->spare = scratch->spare;
    fit->lengths = scratch->lengths;
    fit->row = scratch->row;
    fit->holding = scratch->holding;
}

static fit_failures failure_of(const fit_slot *slot) {
    return (fit_failures){slot->fit.state != FIT_CONVERGED, slot->index, slot->fit.state};
}

static evaluation request_or_store(const lockstep *run, fit_slot *slot) {
    if (slot->fit.state == FIT_RUNNING)
        return slot_request(slot);
    const fit_failures failure = failure_of(slot);
    if (!is_refused(run->job, &failure))
        store_results(&slot->fit, run->job, slot->index);
    return (evaluation){.fit = NO_FIT};
}

/* Frees the slots from `first` on whose results are stored. */
static void retire(lockstep *run, slot_list *list, int64_t first) {
    for (int64_t k = list->running - 1; k >= first; k--) {
        if (list->requests[k].fit != NO_FIT)
            continue;
        const fit_slot ended = list->slots[k];
        add_failures(&run->outcome->failures, failure_of(&ended));
        run->job->statistics[KEY_INDEX(OPTGPU_FIT_PROMOTIONS)] += ended.was_promoted;
        if (k == --list->running)
            continue;
        list->requests[k] = list->requests[list->running];
        list->slots[k] = list->slots[list->running];
        list->slots[list->running] = ended;
    }
}

static void begin_fits(lockstep *run, slot_list *list, int64_t count) {
    const int64_t first = list->running, first_fit = run->outcome->begun;
#pragma omp parallel for num_threads(run->threads) if (run->threads > 1 && count > 1)
    for (int64_t k = 0; k < count; k++) {
        fit_slot *slot = &list->slots[first + k];
        lend_scratch(run, &slot->fit);
        slot_begin(slot, run->job, first_fit + k, run->surveys[first_fit + k - run->first_surveyed]);
        list->requests[first + k] = request_or_store(run, slot);
    }
    list->running += count;
    run->outcome->begun += count;
    retire(run, list, first);
}

static optgpu_status admit(lockstep *run, slot_list *list, int64_t end) {
    while (list->running < run->capacity && run->outcome->begun < end && !run->outcome->cancelled) {
        const int64_t next = run->outcome->begun;
        if (next >= run->surveyed_end) {
            run->first_surveyed = next;
            run->surveyed_end = smaller(next + run->model->most_at_once, end);
            TRY(run->model->survey(run->model, next, run->surveyed_end - next, run->surveys));
        }
        begin_fits(run, list, smaller(run->capacity - list->running, run->surveyed_end - next));
    }
    return OPTGPU_OK;
}

static optgpu_status collect(const lockstep *run, slot_list *list) {
    const bool must_wait = list->is_submitted && run->model->collect;
    list->is_submitted = false;
    return must_wait ? run->model->collect(run->model, list->requests) : OPTGPU_OK;
}

/* The fits keep the best point that they have. */
static optgpu_status stop_for_model(lockstep *run) {
    run->outcome->cancelled = run->outcome->stopped_by_model = true;
    for (slot_list *list = run->lists; list < run->lists + run->list_count; list++) {
        TRY(collect(run, list));
#pragma omp parallel for num_threads(run->threads) if (run->threads > 1)
        for (int64_t k = 0; k < list->running; k++) {
            lend_scratch(run, &list->slots[k].fit);
            slot_stop(&list->slots[k], run->job);
            list->requests[k] = request_or_store(run, &list->slots[k]);
        }
        retire(run, list, 0);
    }
    return OPTGPU_OK;
}

static int64_t slots_per_taking(const lockstep *run, const slot_list *list) {
    return divide_up(list->running, (int64_t)TAKINGS_PER_THREAD * run->threads);
}

static void advance_all(lockstep *run, slot_list *list) {
    int64_t approximate = 0;
#pragma omp parallel for num_threads(run->threads) if (run->threads > 1 && list->running > 1) \
    schedule(dynamic, slots_per_taking(run, list)) reduction(+ : approximate)
    for (int64_t k = 0; k < list->running; k++) {
        fit_slot *slot = &list->slots[k];
        approximate += list->requests[k].is_approximate;
        lend_scratch(run, &slot->fit);
        slot_advance(slot, run->job, &run->settings, &list->requests[k]);
        list->requests[k] = request_or_store(run, slot);
    }
    run->job->statistics[KEY_INDEX(OPTGPU_FIT_MIXED_EVALUATIONS)] += approximate;
}

static void report_iteration(lockstep *run, const fit_slot *slot, int reported) {
    if (slot->fit.state == FIT_RUNNING && slot->fit.iterations > reported)
        optgpu_report_iteration(run->job, run->outcome, slot->index, reported, slot_best_cost(slot));
    if (run->outcome->cancelled)
        run->settings.max_iterations = CANCELLED;
}

static optgpu_status judge_answers(lockstep *run, slot_list *list) {
    const int reported = list->slots->fit.iterations;
    TRY(collect(run, list));
    advance_all(run, list);
    if (optgpu_reports_iterations(run->job))
        report_iteration(run, list->slots, reported);
    retire(run, list, 0);
    return OPTGPU_OK;
}

static optgpu_status take_turn(lockstep *run, slot_list *list, int64_t end) {
    if (list->is_submitted)
        TRY(judge_answers(run, list));
    TRY(admit(run, list, end));
    if (list->running == 0)
        return OPTGPU_OK;
    const optgpu_status status = run->model->evaluate(run->model, list->requests, list->running);
    list->is_submitted = status == OPTGPU_OK;
    return status == OPTGPU_CANCELLED ? stop_for_model(run) : status;
}

/* A callback on the host may take any time for a point, so it only has to keep the threads busy. */
static int64_t least_chunk_points(const lockstep *run) {
    const fit_job *job = run->job;
    if (job_has_callback(job) && !(job->model->flags & OPTGPU_DEVICE_ARRAYS))
        return job->cpu_threads * job_mean_points(job);
    return smaller(LEAST_CHUNK_ENTRIES / run->n, run->list_count * run->capacity * job_mean_points(job));
}

static optgpu_status run_chunks(lockstep *run) {
    const fit_job *job = run->job;
    job_outcome *outcome = run->outcome;
    const int64_t chunk =
        optgpu_reports_iterations(job) ? 1 : optgpu_fits_per_report(job, least_chunk_points(run));
    while (outcome->begun < job->fits && !outcome->cancelled) {
        const int64_t end = smaller(outcome->begun + chunk, job->fits);
        for (int turn = 0, idle_turns = 0; idle_turns < run->list_count; turn = (turn + 1) % run->list_count) {
            TRY(take_turn(run, &run->lists[turn], end));
            idle_turns = run->lists[turn].is_submitted ? 0 : idle_turns + 1;
        }
        optgpu_report_chunk(job, outcome, end);
    }
    return OPTGPU_OK;
}

optgpu_status VARIANT(optgpu_drive)(const fit_job *job, evaluator *model, job_outcome *outcome) {
    lockstep run;
    optgpu_status status = workspace_open(&run, job, model, outcome);
    if (status == OPTGPU_OK)
        status = run_chunks(&run);
    /* After a failure, answers may still be on their way into the workspace. */
    for (int k = 0; k < run.list_count; k++)
        (void)collect(&run, &run.lists[k]);
    workspace_close(&run);
    return status;
}
