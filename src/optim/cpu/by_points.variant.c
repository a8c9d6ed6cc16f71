/* Evaluates one fit with its points in the lanes. Memory does not grow with their number. */
#include "linalg/cpu/packed_vectors.h"
#include "optim/cpu/worker.h"

#include <string.h>

/* Points the inputs at `count` points: whole rows, which are read in place, or less than one row. */
static void bind_tile(worker *w, const fit_progress *fit, int64_t index, int64_t first, int count) {
    const fit_job *job = w->job;
    for (int k = 0; k < job->input_count; k++) {
        w->inputs[k] = input_of(job, k, index) + first;
        if (count < LANES) {
            real *padded = w->last_row + (ptrdiff_t)k * LANES;
            for (int lane = 0; lane < LANES; lane++)
                padded[lane] = w->inputs[k][lane < count ? lane : 0];
            w->inputs[k] = padded;
        }
    }
    const int weight = job->model->variable_count + 1, padded_count = (int)larger(count, LANES);
    if (job->weighted) {
        const real *sigma = w->inputs[weight];
#pragma omp simd
        for (int i = 0; i < padded_count; i++)
            w->weights[i] = weight_from_sigma(sigma[i]) * fit->unit;
    } else if (fit->careful) {
        fill_reals(padded_count, w->weights, point_unit(fit));
    }
    w->inputs[weight] = w->weights;
}

static void sum_tile(worker *w, int count) {
    const int size = EVALUATION_SIZE(w->n), lanes = (int)smaller(count, LANES);
    memset(w->lane_sums, 0, (size_t)size * VECTOR_BYTES);
    sum_products(w, (int)divide_up(count, LANES));
    for (int entry = 0; entry < size; entry++) {
        real sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int lane = 0; lane < LANES; lane++)
            sum += lane < lanes ? w->lane_sums[entry * LANES + lane] : 0;
        w->totals[entry] += (double)sum;
    }
}

/* Leaves the sums in `totals`, or if careful R and z in `triangle` and only the rest in `totals`. */
static void evaluate_range(worker *w, const fit_progress *fit, int64_t index, int64_t begin, int64_t end,
                           bool is_one_of_several) {
    const int n = w->n;
    machine *m = fit->careful ? &w->careful : &w->quick;
    for (int j = 0; j < n; j++)
        fill_reals(LANES, w->lane_parameters + (ptrdiff_t)j * LANES, fit->trial[j]);
    machine_hoist(m, w->lane_parameters);
    for (int lane = 0; lane < LANES; lane++)
        set_lane_loss(w, lane, fit);
    memset(w->totals, 0, (size_t)EVALUATION_SIZE(n) * sizeof *w->totals);
    memset(w->triangle, 0, (size_t)SYSTEM_SIZE(n) * sizeof *w->triangle);
    while (begin < end) {
        const int64_t left = end - begin;
        const int count = (int)(left < LANES ? left : smaller(left - left % LANES, TILE));
        bind_tile(w, fit, index, begin, count);
        run_tile(w, m, (int)divide_up(count, LANES));
        if (fit->careful)
            rotate_tile(w, fit, count, is_one_of_several);
        else
            sum_tile(w, count);
        begin += count;
    }
}

static void merge_into(worker *total, const worker *part, bool careful) {
    const int n = total->n;
    for (int entry = 0; entry < EVALUATION_SIZE(n); entry++)
        total->totals[entry] += part->totals[entry];
    if (careful && total->lapack_space)
        wide_add_triangle(n, total->triangle, part->triangle, total->lapack_space);
    else if (careful)
        triangle_add_triangle(n, total->triangle, part->triangle, total->row);
}

void evaluate_by_points(worker *workers, int parts, fit_progress *fit, int64_t index) {
    const int n = workers->n;
    const int64_t points = job_points_of(workers->job, index);
    /* LAPACK's QR is as fast as several threads without it: about one for each LEAST_WIDE_COLUMNS. */
    if (parts == 1 || (fit->careful && workers->lapack_space && parts <= n / LEAST_WIDE_COLUMNS)) {
        evaluate_range(workers, fit, index, 0, points, false);
    } else {
        /* Fixed shares, merged in order, give the same bits on every run. */
        const int64_t share = round_up(divide_up(points, parts), TILE);
#pragma omp parallel for num_threads(parts)
        for (int part = 0; part < parts; part++)
            evaluate_range(&workers[part], fit, index, part * share, smaller((part + 1) * share, points), true);
        for (int part = 1; part < parts && part * share < points; part++)
            merge_into(workers, &workers[part], fit->careful);
    }
    for (int entry = 0; entry < EVALUATION_SIZE(n); entry++)
        fit->tried[entry] =
            fit->careful && entry < AT(n, n) ? workers->triangle[entry] : (real)workers->totals[entry];
    if (fit->careful)
        return;
    for (int j = 0; j < n; j++)
        fit->row[j] = *machine_factors(&workers->quick, j);
    sums_apply_factors(n, fit->tried, fit->row);
}
