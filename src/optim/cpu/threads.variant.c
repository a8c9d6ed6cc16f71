/* Shares a job out among threads and lanes. */
#include "core/error.h"
#include "optim/cpu/solve.h"
#include "optim/cpu/worker.h"

#include <stdlib.h>

enum {
    /* Less work than this, in points times parameters, is done before another thread would wake. */
    WORK_PER_THREAD = 16384,
    /* With more points a fit fills the lanes by itself, and spares the transposition. */
    MOST_POINTS_IN_A_LANE = 256,
    MOST_PARAMETERS_IN_A_LANE = 32
};

static void fit_by_points(worker *workers, int parts, int64_t index, bool shared_inputs_are_valid) {
    fit_progress *fit = &workers->fits[0];
    worker_begin(workers, fit, index, shared_inputs_are_valid);
    while (fit->state == FIT_RUNNING) {
        evaluate_by_points(workers, parts, fit, index);
        worker_advance(workers, fit, -1);
    }
    worker_finish(workers, fit, index);
}

static void take_fits(worker *w, bool lanes_are_fits, _Atomic int64_t *next_fit, bool shared_inputs_are_valid) {
    if (lanes_are_fits) {
        fit_in_lanes(w, next_fit, shared_inputs_are_valid);
        return;
    }
    for (int64_t index; (index = atomic_fetch_add(next_fit, 1)) < w->job->fits;)
        fit_by_points(w, 1, index, shared_inputs_are_valid);
}

static int threads_for(const fit_job *job, int64_t fits) {
    const double work = (double)fits * (double)job->points * job->model->parameter_count;
    return (int)fmax(1.0, fmin(work / WORK_PER_THREAD, (double)job->cpu_threads));
}

static void run_workers(worker *workers, int threads, bool threads_share_a_fit, bool lanes_are_fits) {
    const fit_job *job = workers->job;
    const bool shared_inputs_are_valid = inputs_are_valid(job, 0, true);
    _Atomic int64_t next_fit = 0;
    if (threads_share_a_fit) {
        for (int64_t index = 0; index < job->fits; index++)
            fit_by_points(workers, threads, index, shared_inputs_are_valid);
    } else {
#pragma omp parallel for num_threads(threads) if (threads > 1)
        for (int thread = 0; thread < threads; thread++)
            take_fits(&workers[thread], lanes_are_fits, &next_fit, shared_inputs_are_valid);
    }
}

optgpu_status VARIANT(optgpu_cpu_solve)(const fit_job *job, fit_failures *failures) {
    const bool threads_share_a_fit = threads_for(job, 1) > job->fits;
    const int threads =
        threads_share_a_fit ? threads_for(job, 1) : (int)smaller(threads_for(job, job->fits), job->fits);
    const bool lanes_are_fits = job->fits >= LANES && job->points <= MOST_POINTS_IN_A_LANE &&
                                job->model->parameter_count <= MOST_PARAMETERS_IN_A_LANE;
    worker *workers = aligned_alloc(VECTOR_BYTES, (size_t)threads * sizeof *workers);
    bool ready = workers != NULL;
    int started = 0;
    while (ready && started < threads)
        ready = worker_init(&workers[started++], job, lanes_are_fits);
    if (ready)
        run_workers(workers, threads, threads_share_a_fit, lanes_are_fits);
    for (int thread = 0; thread < started; thread++) {
        add_failures(failures, workers[thread].failures);
        worker_release(&workers[thread]);
    }
    free(workers);
    return ready ? OPTGPU_OK : FAIL_NO_MEMORY("the fit's workspace");
}
