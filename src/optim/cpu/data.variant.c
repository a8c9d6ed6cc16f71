#include "optim/cpu/data.h"

/* Zero times anything that is not finite is NaN. */
static bool inputs_are_finite(const fit_job *job, int64_t index, bool common) {
    const int64_t points = job_points_of(job, index);
    real probe = 0;
    for (int k = 0; k < job->input_count; k++) {
        if (is_common(job, k) != common)
            continue;
        const real *values = input_of(job, k, index);
        if (is_sigma(job, k)) {
#pragma omp simd reduction(+ : probe)
            for (int64_t i = 0; i < points; i++)
                probe += 0 * weight_from_sigma(values[i]);
        } else {
#pragma omp simd reduction(+ : probe)
            for (int64_t i = 0; i < points; i++)
                probe += 0 * values[i];
        }
    }
    return probe == 0;
}

bool shared_inputs_are_valid(const fit_job *job) {
    return job->skips_missing || inputs_are_finite(job, 0, true);
}

/* Returns the least observation if it is a count, else 1. */
static real survey_all_points(const fit_job *job, int64_t index, data_survey *survey) {
    const real *observed = input_of(job, job->model->variable_count, index);
    const real *sigma = job->weighted ? input_of(job, job->input_count - 1, index) : NULL;
    const int64_t points = job_points_of(job, index);
    real largest = 0, least = 1;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < points; i++)
        largest = real_max(largest, fabs(sigma ? observed[i] / sigma[i] : observed[i]));
    if (job->loss == LOSS_POISSON) {
#pragma omp simd reduction(min : least)
        for (int64_t i = 0; i < points; i++)
            least = real_min(least, observed[i]);
    }
    survey->points = points;
    survey->largest = largest;
    survey->valid = inputs_are_finite(job, index, false);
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
