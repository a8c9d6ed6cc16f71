/* Runs a fit in each lane. A lane whose fit has ended takes the next one at once, and no lane's arithmetic
 * depends on its neighbours, so the results do not depend on which thread or lane had a fit. */
#include "optim/cpu/native.h"
#include "optim/cpu/products.h"
#include "optim/cpu/worker.h"

#include <omp.h>
#include <string.h>

enum { LEAST_CLAIM = 32, GREATEST_CLAIM = 512, CLAIMS_PER_THREAD = 4, NO_FIT = -1 };

typedef struct {
    _Atomic int64_t *unclaimed;
    int64_t next;
    int64_t end; /* of this thread's claim */
    int64_t end_of_all;
} fit_queue;

/* Long claims keep threads off each other's cache lines, and short ones let them finish together. */
static int64_t claim_length(const fit_queue *queue) {
    const int64_t left = queue->end_of_all - atomic_load_explicit(queue->unclaimed, memory_order_relaxed);
    return clamped(left / CLAIMS_PER_THREAD / omp_get_num_threads(), LEAST_CLAIM, GREATEST_CLAIM);
}

static int64_t take_fit(fit_queue *queue) {
    if (queue->next == queue->end) {
        const int64_t length = claim_length(queue);
        queue->next = atomic_fetch_add_explicit(queue->unclaimed, length, memory_order_relaxed);
        queue->end = queue->next + length;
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

/* The next fit is surveyed and transposed in one burst, which would wait for each line of its data. */
static void prefetch_fit(const fit_job *job, int64_t index) {
    const int64_t points = job_points_of(job, index);
    for (int k = 0; k < job->input_count; k++)
        for (int64_t i = 0; !is_common(job, k) && i < points; i += LANES)
            __builtin_prefetch(input_of(job, k, index) + i);
    __builtin_prefetch(job_array_at(job, &job->results[RESULT_PARAMETERS], index));
}

/* Goes on until the lane holds a fit that wants a quick evaluation, and returns that fit's index. */
static int64_t prepare_lane(worker *w, fit_queue *queue, int lane, int64_t index) {
    fit_progress *fit = &w->fits[lane];
    while (index == NO_FIT || fit->state != FIT_RUNNING || fit->careful) {
        if (index == NO_FIT) {
            index = take_fit(queue);
            if (index == NO_FIT)
                break;
            if (index + 1 < queue->end_of_all)
                prefetch_fit(w->job, index + 1);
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

typedef native lane_vector[NATIVES];

/* Column j above its diagonal, as in sums_to_factor. The diagonal receives the square of the pivot. */
INLINE void eliminate_in_lanes(int j, const real *sums, real *factor) {
    lane_vector *given = (lane_vector *)sums + AT(0, j);
    lane_vector *column = (lane_vector *)factor + AT(0, j);
    for (int i = 0; i <= j; i++) {
        lane_vector *earlier = (lane_vector *)factor + AT(0, i);
        lane_vector entry;
        UNROLL
        for (int v = 0; v < NATIVES; v++)
            entry[v] = given[i][v];
        for (int k = 0; k < i; k++) {
            UNROLL
            for (int v = 0; v < NATIVES; v++)
                entry[v] -= earlier[k][v] * column[k][v];
        }
        UNROLL
        for (int v = 0; v < NATIVES; v++) {
            if (i < j)
                entry[v] *= earlier[i][v];
            column[i][v] = entry[v];
        }
    }
}

/* sums_to_factor for all lanes at once. Within one fit, each root and division would wait for the one before.
 */
static void factor_in_lanes(const worker *w) {
    const int n = w->n;
    const real *sums = w->lane_sums;
    real *factor = w->lane_factors, *lengths = w->lane_lengths;
    for (int j = 0; j < n; j++) {
        eliminate_in_lanes(j, sums, factor);
        const ptrdiff_t diagonal = (ptrdiff_t)AT(j, j) * LANES;
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            factor[diagonal + lane] = quick_rsqrt(factor[diagonal + lane]);
            lengths[j * LANES + lane] = quick_sqrt(sums[diagonal + lane]);
        }
    }
    eliminate_in_lanes(n, sums, factor);
    const ptrdiff_t cost = (ptrdiff_t)AT(n, n) * LANES;
    memcpy(factor + cost, sums + cost, VECTOR_BYTES);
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
    bool wants_factors = false;
    for (int lane = 0; lane < LANES; lane++) {
        const fit_progress *fit = &w->fits[lane];
        wants_factors |= takes_lane_factor(w->n, fit);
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
    if (wants_factors)
        factor_in_lanes(w);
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
