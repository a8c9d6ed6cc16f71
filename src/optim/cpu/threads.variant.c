/* Shares a job out among threads and lanes. */
#include "core/error.h"
#include "optim/cpu/solve.h"
#include "optim/cpu/worker.h"
#include "optim/iteration/results.h"
#include "optim/pacing.h"

enum {
    /* With more points a fit fills the lanes by itself, and spares the transposition. */
    MOST_POINTS_IN_A_LANE = 256,
    MOST_PARAMETERS_IN_A_LANE = 32,
    /* The points that a thread gets between two progress reports, at least. */
    LEAST_CHUNK_POINTS = 16384
};

/* With an outcome it reports each iteration, which only the calling thread may do. */
static void fit_by_points(worker *w, int64_t index, job_outcome *outcome) {
    fit_progress *fit = &w->fits[0];
    worker_begin(w, fit, index);
    for (int reported = 0; fit->state == FIT_RUNNING; reported = fit->iterations) {
        worker_step(w, fit, index);
        if (outcome && fit->state == FIT_RUNNING && fit->iterations > reported)
            optgpu_report_iteration(w->job, outcome, index, reported, (double)cost_without_unit(fit));
        if (outcome && outcome->cancelled)
            w->settings.max_iterations = CANCELLED;
    }
    worker_finish(w, fit, index);
}

static void take_fits(worker *w, bool lanes_are_fits, _Atomic int64_t *next_fit, int64_t end) {
    if (lanes_are_fits) {
        fit_in_lanes(w, next_fit, end);
        return;
    }
    for (int64_t index; (index = atomic_fetch_add(next_fit, 1)) < end;)
        fit_by_points(w, index, NULL);
}

static void run_workers(worker *workers, int threads, bool threads_share_a_fit, bool lanes_are_fits,
                        job_outcome *outcome) {
    const fit_job *job = workers->job;
    const bool valid = shared_inputs_are_valid(job);
    for (int thread = 0; thread < threads; thread++)
        workers[thread].shared_inputs_are_valid = valid;
    const int64_t chunk =
        threads_share_a_fit
            ? 1
            : larger(optgpu_fits_per_report(job, (int64_t)threads * LEAST_CHUNK_POINTS), threads);
    while (outcome->begun < job->fits && !outcome->cancelled) {
        _Atomic int64_t next_fit = outcome->begun;
        const int64_t end = smaller(outcome->begun + chunk, job->fits);
        if (threads_share_a_fit) {
            fit_by_points(workers, outcome->begun, outcome);
        } else {
#pragma omp parallel for num_threads(threads) if (threads > 1)
            for (int thread = 0; thread < threads; thread++)
                take_fits(&workers[thread], lanes_are_fits, &next_fit, end);
        }
        outcome->begun = end;
        optgpu_report_chunk(job, outcome, end);
    }
}

optgpu_status VARIANT(optgpu_cpu_solve)(const fit_job *job, job_outcome *outcome) {
    const bool threads_share_a_fit = threads_for(job, 1) > job->fits || optgpu_reports_iterations(job);
    const int team_size = threads_share_a_fit ? threads_for(job, 1) : 1;
    const int threads = threads_share_a_fit ? 1 : (int)smaller(threads_for(job, job->fits), job->fits);
    const bool lanes_are_fits = job->fits >= LANES && job->points <= MOST_POINTS_IN_A_LANE &&
                                job->model->parameter_count <= MOST_PARAMETERS_IN_A_LANE;
    /* Threads that share out a batch do all their work inside a parallel region. */
    const bool uses_lapack = threads == 1 && wide_may_be_used(job->model->parameter_count, job->cpu_threads);
    worker *workers = aligned_alloc(VECTOR_BYTES, (size_t)threads * sizeof *workers);
    bool ready = workers != NULL;
    int started = 0;
    for (; ready && started < threads; started++)
        ready = worker_init(&workers[started], job, team_size, lanes_are_fits, uses_lapack);
    if (ready)
        run_workers(workers, threads, threads_share_a_fit, lanes_are_fits, outcome);
    for (int thread = 0; thread < started; thread++) {
        add_failures(&outcome->failures, workers[thread].failures);
        worker_release(&workers[thread]);
    }
    free(workers);
    return ready ? OPTGPU_OK : FAIL_NO_MEMORY("the fit's workspace");
}
