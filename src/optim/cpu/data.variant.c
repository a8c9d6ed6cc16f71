#include "optim/cpu/data.h"

#include <omp.h>
#include <string.h>

enum { POINTS_PER_PIECE = 1 << 16 };

#if REAL_BITS == 64
typedef int64_t real_bits;
#else
typedef int32_t real_bits;
#endif

/* The largest of |value * weight|, which is not finite if any of them is not. As integers, magnitudes keep
 * their order with NaN on top, and their maximum vectorises without a costly end. Either array may be NULL. */
INLINE real largest_in_piece(int64_t count, const real *values, const real *sigma) {
    real_bits largest = 0;
    for (int64_t i = 0; i < count; i++) {
        const real size = fabs((values ? values[i] : 1) * (sigma ? weight_from_sigma(sigma[i]) : 1));
        real_bits bits;
        memcpy(&bits, &size, sizeof bits);
        largest = bits > largest ? bits : largest;
    }
    real size;
    memcpy(&size, &largest, sizeof size);
    return size;
}

static real largest_by_threads(int threads, int64_t count, const real *values, const real *sigma) {
    real largest = 0;
#pragma omp parallel for num_threads(threads) reduction(max : largest)
    for (int64_t first = 0; first < count; first += POINTS_PER_PIECE) {
        const int64_t size = smaller(count - first, POINTS_PER_PIECE);
        const real found = !sigma    ? largest_in_piece(size, values + first, NULL)
                           : !values ? largest_in_piece(size, NULL, sigma + first)
                                     : largest_in_piece(size, values + first, sigma + first);
        largest = real_max(largest, isnan(found) ? (real)INFINITY : found);
    }
    return largest;
}

INLINE real largest_magnitude(const fit_job *job, int64_t count, const real *values, const real *sigma) {
    return count > POINTS_PER_PIECE && !omp_in_parallel()
               ? largest_by_threads(job->cpu_threads, count, values, sigma)
               : largest_in_piece(count, values, sigma);
}

/* It leaves out the observations unless they are weighted. */
static bool inputs_are_finite(const fit_job *job, int64_t index, bool common) {
    const int64_t points = job_points_of(job, index);
    bool finite = true;
    for (int k = 0; k < job->input_count; k++) {
        if (is_common(job, k) != common || (k == job->model->variable_count && !job->weighted))
            continue;
        const real *values = input_of(job, k, index);
        finite &= is_finite(is_sigma(job, k) ? largest_magnitude(job, points, NULL, values)
                                             : largest_magnitude(job, points, values, NULL));
    }
    return finite;
}

bool shared_inputs_are_valid(const fit_job *job) {
    return job->skips_missing || inputs_are_finite(job, 0, true);
}

/* Returns the least observation if it is a count, else 1. */
static real survey_all_points(const fit_job *job, int64_t index, data_survey *survey) {
    const real *observed = input_of(job, job->model->variable_count, index);
    const real *sigma = job->weighted ? input_of(job, job->input_count - 1, index) : NULL;
    const int64_t points = job_points_of(job, index);
    const real largest = sigma ? largest_magnitude(job, points, observed, sigma)
                               : largest_magnitude(job, points, observed, NULL);
    real least = 1;
    if (job->loss == LOSS_POISSON) {
#pragma omp simd reduction(min : least)
        for (int64_t i = 0; i < points; i++)
            least = real_min(least, observed[i]);
    }
    survey->points = points;
    survey->largest = largest;
    survey->valid = (sigma || is_finite(largest)) && inputs_are_finite(job, index, false);
    return least;
}

static real survey_present_points(const fit_job *job, int64_t index, data_survey *survey) {
    const int64_t points = job_points_of(job, index);
    const real *observed = input_of(job, job->model->variable_count, index);
    real least = 1;
    survey->valid = true;
    for (int64_t first = 0; first < points; first += TILE) {
        const int count = (int)smaller(points - first, TILE);
        /* It ends as 0 for a sound point, infinite for a bad one and NaN for a missing one. */
        real faults[TILE], weights[TILE];
        fill_reals(count, faults, 0);
        fill_reals(count, weights, 1);
        for (int k = 0; k < job->input_count; k++) {
            const real *values = input_of(job, k, index) + first;
            for (int i = 0; is_sigma(job, k) && i < count; i++)
                weights[i] = weight_from_sigma(values[i]);
            values = is_sigma(job, k) ? weights : values;
            for (int i = 0; i < count; i++)
                faults[i] += is_finite(values[i]) ? 0 : fabs(values[i]);
        }
        for (int i = 0; i < count; i++) {
            if (isnan(faults[i]))
                continue;
            survey->points++;
            survey->valid &= faults[i] == 0;
            survey->largest = real_max(survey->largest, fabs(observed[first + i] * weights[i]));
            least = real_min(least, observed[first + i]);
        }
    }
    return job->loss == LOSS_POISSON ? least : 1;
}

data_survey survey_data(const fit_job *job, int64_t index) {
    data_survey survey = {.weighted = job->weighted};
    const real least_count = job->skips_missing ? survey_present_points(job, index, &survey)
                                                : survey_all_points(job, index, &survey);
    survey.valid &= least_count >= 0;
    survey.has_empty_bin = least_count < 1;
    return survey;
}
