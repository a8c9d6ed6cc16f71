/* Passes evaluations to the iteration, and keeps approximate ones from deciding its answer. */
#include "optim/lockstep/slot.h"

#include "optim/cpu/instance.h"

/* An approximate pivot says nothing of the rank unless its square is this share of its column's. */
#define CLEAR_APPROXIMATE_PIVOT REAL(1e-3)

/* Once the gain is below the first share of the cost, a step that leaves the second share of it has stalled. */
#define NEAR_MINIMUM REAL(1e-4)
#define STALLED_CONTRACTION REAL(0.25)

static void begin_at_trial(fit_slot *slot, const fit_job *job) {
    fit_progress *fit = &slot->fit;
    fit_begin(job->model->parameter_count, fit, slot->data, job_wants_errors(job));
    /* Sums show by themselves whether a model that gives residuals is too small for them. */
    fit->careful &= job_has_observations(job);
    slot->best_is_approximate = false;
}

void slot_begin(fit_slot *slot, const fit_job *job, int64_t index, fit_survey survey) {
    slot->index = index;
    slot->data = (data_survey){.points = survey.points,
                               .largest = (real)survey.largest,
                               .valid = read_start(&slot->fit, job, index) && survey.valid,
                               .weighted = job->weighted,
                               .has_empty_bin = survey.has_empty_bin};
    slot->may_approximate = job->mixed_type != job->type;
    slot->was_promoted = false;
    begin_at_trial(slot, job);
}

evaluation slot_request(const fit_slot *slot) {
    const fit_progress *fit = &slot->fit;
    const bool may_be_rejected = fit->started && !is_concluding(fit) && !is_reviewing(fit);
    return (evaluation){.fit = slot->index,
                        .parameters = fit->trial,
                        .lower = fit->constrained ? fit->lower : NULL,
                        .upper = fit->constrained ? fit->upper : NULL,
                        .scale = fit->scale,
                        .unit = (double)fit->unit,
                        .point_unit = (double)point_unit(fit),
                        .loss_scale = (double)scale_in_units(fit),
                        .loss_floor = (double)fit->loss_floor,
                        .useful_cost =
                            (double)(may_be_rejected ? fit->cost + 2 * cost_blur(fit) : (real)INFINITY),
                        .careful = fit->careful,
                        .system = fit->tried,
                        .may_approximate = slot->may_approximate && !fit->careful && !is_concluding(fit)};
}

static bool has_clear_pivots(int n, const evaluation *answer) {
    const real *factor = answer->system, *lengths = answer->lengths;
    bool clear = true;
    for (int j = 0; j < n; j++) {
        const real ratio = lengths[j] * factor[AT(j, j)];
        clear &= CLEAR_APPROXIMATE_PIVOT * ratio * ratio < 1;
    }
    return clear;
}

static void promote(fit_slot *slot) {
    slot->was_promoted = true;
    slot->may_approximate = false;
}

static void review_precision(fit_slot *slot, const fit_settings *settings, real earlier_gain) {
    const fit_progress *fit = &slot->fit;
    const real contraction = fit->gain / earlier_gain;
    const real final_gain = (real)settings->cost_tolerance * cost_of_inliers(fit) + rounding_level(fit, 1);
    if (fit->gain * contraction <= final_gain)
        slot->may_approximate = false; /* The next evaluation is likely the last. */
    else if (fit->gain < NEAR_MINIMUM * cost_of_inliers(fit) && contraction > STALLED_CONTRACTION)
        promote(slot);
}

/* Every verdict, rank and error rests on an evaluation in full precision. */
static void confirm(fit_slot *slot, const fit_job *job) {
    fit_progress *fit = &slot->fit;
    const int iterations = fit->iterations, greatest_rank = fit->greatest_rank;
    slot->was_promoted |= fit->state == FIT_STALLED;
    slot->may_approximate = false;
    copy_reals(job->model->parameter_count, fit->trial, fit->best);
    begin_at_trial(slot, job);
    fit->iterations = iterations;
    fit->greatest_rank = greatest_rank;
}

void slot_advance(fit_slot *slot, const fit_job *job, const fit_settings *settings, const evaluation *answer) {
    const int n = job->model->parameter_count;
    fit_progress *fit = &slot->fit;
    fit->given_lengths = answer->lengths;
    fit->given_step = answer->step;
    const real cost = fit->tried[AT(n, n)], earlier_gain = fit->gain;
    if (isnan(cost))
        fill_reals(EVALUATION_SIZE(n), fit->tried, cost);
    if (answer->is_approximate && (double)cost <= answer->useful_cost && !has_clear_pivots(n, answer)) {
        promote(slot);
        return;
    }
    fit->full_step = NULL;
    fit->has_new_best = false;
    advance_on_host(n, fit, settings);
    if (fit->has_new_best)
        slot->best_is_approximate = answer->is_approximate;
    if (fit->state != FIT_RUNNING && slot->best_is_approximate)
        confirm(slot, job);
    else if (answer->is_approximate && earlier_gain > 0)
        review_precision(slot, settings, earlier_gain);
}
