/* Runs a fit in each lane. A lane whose fit has ended takes the next one at once, and no lane's arithmetic
 * depends on its neighbours, so the results do not depend on which thread or lane had a fit. */
#include "optim/cpu/products.h"
#include "optim/cpu/worker.h"

#include <string.h>

enum { FITS_PER_CLAIM = 32, NO_FIT = -1 };

typedef struct {
    _Atomic int64_t *unclaimed;
    int64_t next;
    int64_t end; /* of this thread's claim */
    int64_t end_of_all;
} fit_queue;

static int64_t take_fit(fit_queue *queue) {
    if (queue->next == queue->end) {
        queue->next = atomic_fetch_add_explicit(queue->unclaimed, FITS_PER_CLAIM, memory_order_relaxed);
        queue->end = queue->next + FITS_PER_CLAIM;
    }
    return queue->next < queue->end_of_all ? queue->next++ : NO_FIT;
}

static real *lane_data_of(const worker *w, int k) { return w->lane_data + k * w->job->points * LANES; }

/* The rest of a short fit's lane looks like missing points. */
static void load_lane(const worker *w, int lane, int64_t index, bool common) {
    const fit_job *job = w->job;
    const int64_t points = job_points_of(job, index);
    for (int k = 0; k < job->input_count; k++) {
        if (is_common(job, k) != common)
            continue;
        const real *from = input_of(job, k, index);
        real *to = lane_data_of(w, k) + lane;
        const bool sigma = is_sigma(job, k);
        for (int64_t i = 0; i < points; i++)
            to[i * LANES] = sigma ? weight_from_sigma(from[i]) : from[i];
        for (int64_t i = points; k == 0 && i < job->points; i++)
            to[i * LANES] = (real)NAN;
    }
}

/* Goes on until the lane holds a fit that wants a quick evaluation, and returns that fit's index. */
static int64_t prepare_lane(worker *w, fit_queue *queue, int lane, int64_t index) {
    fit_progress *fit = &w->fits[lane];
    while (index == NO_FIT || fit->state != FIT_RUNNING || fit->careful) {
        if (index == NO_FIT) {
            index = take_fit(queue);
            if (index == NO_FIT)
                break;
            worker_begin(w, fit, index);
            load_lane(w, lane, index, false);
        } else if (fit->state == FIT_RUNNING) {
            worker_step(w, fit, index);
        } else {
            worker_finish(w, fit, index);
            index = NO_FIT;
        }
    }
    return index;
}

/* What sums_apply_factors does, for all lanes at once. */
static void apply_factors_in_lanes(worker *w, const machine *quick) {
    for (int j = 0; j < w->n; j++) {
        real *column = w->lane_sums + (ptrdiff_t)AT(0, j) * LANES,
             *slope = w->lane_sums + (ptrdiff_t)AT(j, w->n) * LANES;
        const real *factors = machine_factors(quick, j);
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            column[j * LANES + lane] = unless_underflowed(column[j * LANES + lane]);
            slope[lane] *= factors[lane];
        }
        for (int i = 0; i <= j; i++) {
            const real *others = machine_factors(quick, i);
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++)
                column[i * LANES + lane] = column[i * LANES + lane] * others[lane] * factors[lane];
        }
    }
}

static void sum_tile(worker *w, row_tile *tile, int rows) {
    real *costs = w->lane_sums + (ptrdiff_t)AT(w->n, w->n) * LANES;
    for (int lane = 0; reweighs(w->job) && lane < LANES; lane++) {
        tile->losses[lane] += costs[lane];
        w->lane_sums[PULL(w->n) * LANES + lane] += tile->pulls[lane];
    }
    add_lane_products(w->n + 1, tile->views, rows, w->lane_sums);
    if (reweighs(w->job))
        copy_reals(LANES, costs, tile->losses);
}

static void set_lane_loss(row_tile *tile, int lane, const fit_progress *fit) {
    tile->loss_scales[lane] = scale_in_units(fit);
    tile->loss_floors[lane] = fit->loss_floor;
    tile->count_units[lane] = point_unit(fit);
}

static void evaluate_lanes(worker *w, int64_t points) {
    const fit_job *job = w->job;
    row_tile *tile = &w->formula.team.members->tile;
    machine *quick = &w->formula.machines->quick;
    for (int lane = 0; lane < LANES; lane++) {
        const fit_progress *fit = &w->fits[lane];
        for (int j = 0; j < w->n; j++)
            w->formula.lane_parameters[j * LANES + lane] = fit->trial[j];
        if (job->loss != LOSS_SQUARES)
            set_lane_loss(tile, lane, fit);
    }
    machine_hoist(quick, w->formula.lane_parameters);
    memset(w->lane_sums, 0, (size_t)EVALUATION_SIZE(w->n) * VECTOR_BYTES);
    for (int64_t first = 0; first < points; first += TILE_ROWS) {
        const int rows = (int)smaller(points - first, TILE_ROWS);
        for (int k = 0; k < job->input_count; k++)
            tile->inputs[k] = lane_data_of(w, k) + first * LANES;
        tile_from_machine(tile, quick, rows * LANES);
        sum_tile(w, tile, rows);
    }
    apply_factors_in_lanes(w, quick);
}

void fit_in_lanes(worker *w, _Atomic int64_t *next_fit, int64_t end) {
    fit_queue queue = {next_fit, 0, 0, end};
    int64_t indices[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        indices[lane] = NO_FIT;
        load_lane(w, lane, 0, true);
    }
    for (;;) {
        int64_t longest = 0;
        for (int lane = 0; lane < LANES; lane++) {
            indices[lane] = prepare_lane(w, &queue, lane, indices[lane]);
            if (indices[lane] != NO_FIT)
                longest = larger(longest, job_points_of(w->job, indices[lane]));
        }
        if (longest == 0)
            return;
        evaluate_lanes(w, longest);
        for (int lane = 0; lane < LANES; lane++)
            if (indices[lane] != NO_FIT)
                worker_advance(w, &w->fits[lane], lane);
    }
}
