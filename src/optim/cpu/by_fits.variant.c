/* Runs a fit in each lane. A lane whose fit has ended takes the next one at once, and no lane's arithmetic
 * depends on its neighbours, so the results do not depend on which thread or lane had a fit. */
#include "optim/cpu/worker.h"
#include "optim/iteration/iteration.h"

#include <string.h>

enum { FITS_PER_CLAIM = 32, NO_FIT = -1 };

typedef struct {
    _Atomic int64_t *unclaimed;
    int64_t next;
    int64_t end;
    bool shared_inputs_are_valid;
} fit_queue;

static int64_t take_fit(fit_queue *queue, int64_t fits) {
    if (queue->next == queue->end) {
        queue->next = atomic_fetch_add_explicit(queue->unclaimed, FITS_PER_CLAIM, memory_order_relaxed);
        queue->end = queue->next + FITS_PER_CLAIM;
    }
    return queue->next < fits ? queue->next++ : NO_FIT;
}

static real *lane_data_of(const worker *w, int k) { return w->lane_data + k * w->job->points * LANES; }

static void load_lane(const worker *w, int lane, int64_t index, bool shared) {
    const fit_job *job = w->job;
    const int64_t points = job->points;
    for (int k = 0; k < job->input_count; k++) {
        if ((job->inputs[k].stride == 0) != shared)
            continue;
        const real *from = input_of(job, k, index);
        real *to = lane_data_of(w, k) + lane;
        const bool sigma = is_sigma(job, k);
        for (int64_t i = 0; i < points; i++)
            to[i * LANES] = sigma ? weight_from_sigma(from[i]) : from[i];
    }
}

/* Goes on until the lane holds a fit that wants a quick evaluation, and returns that fit's index. */
static int64_t prepare_lane(worker *w, fit_queue *queue, int lane, int64_t index) {
    fit_progress *fit = &w->fits[lane];
    while (index == NO_FIT || fit->state != FIT_RUNNING || fit->careful) {
        if (index == NO_FIT) {
            index = take_fit(queue, w->job->fits);
            if (index == NO_FIT)
                break;
            worker_begin(w, fit, index, queue->shared_inputs_are_valid);
            load_lane(w, lane, index, false);
        } else if (fit->state == FIT_RUNNING) {
            evaluate_by_points(w, 1, fit, index);
            worker_advance(w, fit, -1);
        } else {
            worker_finish(w, fit, index);
            index = NO_FIT;
        }
    }
    return index;
}

static void evaluate_lanes(worker *w) {
    const fit_job *job = w->job;
    for (int lane = 0; lane < LANES; lane++) {
        const fit_progress *fit = &w->fits[lane];
        for (int j = 0; j < w->n; j++)
            w->lane_parameters[j * LANES + lane] = fit->trial[j];
    }
    machine_hoist(&w->quick, w->lane_parameters);
    memset(w->lane_sums, 0, (size_t)SYSTEM_SIZE(w->n) * VECTOR_BYTES);
    for (int64_t first = 0; first < job->points; first += TILE_ROWS) {
        const int rows = (int)smaller(job->points - first, TILE_ROWS);
        for (int k = 0; k < job->input_count; k++)
            w->inputs[k] = lane_data_of(w, k) + first * LANES;
        machine_run(&w->quick, w->inputs, rows);
        sum_products(w, rows);
    }
}

void fit_in_lanes(worker *w, _Atomic int64_t *next_fit, bool shared_inputs_are_valid) {
    fit_queue queue = {next_fit, 0, 0, shared_inputs_are_valid};
    int64_t indices[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        indices[lane] = NO_FIT;
        load_lane(w, lane, 0, true);
    }
    for (;;) {
        bool busy = false;
        for (int lane = 0; lane < LANES; lane++) {
            indices[lane] = prepare_lane(w, &queue, lane, indices[lane]);
            busy |= indices[lane] != NO_FIT;
        }
        if (!busy)
            return;
        evaluate_lanes(w);
        for (int lane = 0; lane < LANES; lane++)
            if (indices[lane] != NO_FIT)
                worker_advance(w, &w->fits[lane], lane);
    }
}
