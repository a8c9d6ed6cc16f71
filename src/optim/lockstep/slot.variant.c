/* Passes evaluations to the iteration, and keeps approximate ones from deciding its answer. */
#include "optim/lockstep/slot.h"

#include "optim/cpu/instance.h"
#include "optim/lockstep/slot_differences.h"
#include "optim/lockstep/slot_excursion.h"
#include "optim/lockstep/slot_muting.h"
#include "optim/lockstep/slot_precision.h"
#include "optim/lockstep/slot_size.h"

/* A cost is clearly above another by this share and this many of that one's blurs. */
#define CLEAR_RISE REAL(0.01)
#define CLEAR_BLURS 16

static void begin_at_trial(fit_slot *slot, const fit_job *job) {
    fit_progress *fit = &slot->fit;
    fit_begin(job->model->parameter_count, fit, slot->data, job_wants_errors(job));
    /* Sums show by themselves whether a model that gives residuals is too small for them. */
    fit->careful &= job_has_observations(job);
    slot->best_is_approximate = slot->best_is_rough = false;
    if (fit->gives_residuals) {
        slot->size.excuse = fit->largest_excuse;
        fit->unit = slot->size.unit;
        fit->careful |= fit->unit != 1;
    }
}

static void prepare_request(fit_slot *slot, const fit_job *job) {
    slot->fit.careful |= job->settings.step_solver == SOLVER_QR || job->settings.step_solver == SOLVER_SVD;
    if (takes_differences(slot) && slot->fit.state == FIT_RUNNING)
        optgpu_place_probes(&slot->steps);
}

void slot_begin(fit_slot *slot, const fit_job *job, int64_t index, fit_survey survey) {
    slot->index = index;
    slot->data = (data_survey){.points = survey.points,
                               .largest = (real)survey.largest,
                               .valid = read_start(&slot->fit, job, index) && survey.valid,
                               .weighted = job->weighted,
                               .has_empty_bin = survey.has_empty_bin};
    slot->may_approximate = job->mixed_type != job->type;
    slot->was_promoted = slot->took_approximate_steps = false;
    slot->fit.takes_any_sums = job->settings.step_solver == SOLVER_CHOLESKY;
    slot->muting = job_has_callback(job) ? MUTING_UNTESTED : MUTING_KNOWN;
    for (int k = 0; slot->muting == MUTING_UNTESTED && k < 2 * job->model->parameter_count; k++)
        slot->fit.muted_by[k] = 0;
    slot->trip.stage = EXCURSION_NONE;
    slot->earlier_cost = REAL_MAX;
    slot->earlier_rank = 0;
    slot->fit.start_cost = slot->fit.value_size = 0;
    slot->fit.has_measured_size = false;
    slot->fit.gives_residuals = !job_has_observations(job) ||
                                (job_has_callback(job) && survey.largest == 0 && job->loss != LOSS_POISSON);
    slot->size = (residual_scale){.unit = 1};
    slot->ceiling = REAL_MAX;
    begin_at_trial(slot, job);
    if (takes_differences(slot))
        begin_differences(slot, job);
    prepare_request(slot, job);
}

evaluation slot_request(const fit_slot *slot) {
    const fit_progress *fit = &slot->fit;
    const bool may_be_rejected =
        fit->started && !is_concluding(fit) && !is_reviewing(fit) && slot->muting != MUTING_IN_TEST;
    const real useful_cost = is_measuring(slot) ? 0
                             : may_be_rejected  ? fit->cost + 2 * cost_blur(fit)
                                                : (real)INFINITY;
    /* A measurement wants plain squares. */
    const real loss_scale = is_measuring(slot) ? REAL_MAX / 4 : scale_in_units(fit);
    return (evaluation){.fit = slot->index,
                        .parameters = fit->trial,
                        .lower = fit->constrained ? fit->lower : NULL,
                        .upper = fit->constrained ? fit->upper : NULL,
                        .unit = (double)fit->unit,
                        .point_unit = (double)point_unit(fit),
                        .loss_scale = (double)loss_scale,
                        .loss_floor = (double)fit->loss_floor,
                        .useful_cost = (double)useful_cost,
                        .careful = fit->careful,
                        .probes = slot->steps.probes,
                        .findings = slot->steps.findings,
                        .system = fit->tried,
                        .may_approximate = slot->may_approximate && !fit->careful && !is_concluding(fit)};
}

static void resume_at_trial(fit_slot *slot, const fit_job *job) {
    fit_progress *fit = &slot->fit;
    const int iterations = fit->iterations, greatest_rank = fit->greatest_rank;
    if (fit->cost < REAL_MAX) {
        slot->earlier_cost = cost_without_unit(fit);
        slot->earlier_rank = fit->rank;
    }
    begin_at_trial(slot, job);
    fit->iterations = iterations;
    fit->greatest_rank = greatest_rank;
}

static void begin_again_at_trial(fit_slot *slot, const fit_job *job) {
    fit_progress *fit = &slot->fit;
    slot->was_promoted |= slot->best_is_approximate && fit->state == FIT_STALLED;
    slot->may_approximate = fit->takes_any_sums = false;
    if (takes_differences(slot))
        optgpu_finish_with_central_steps(&slot->steps);
    resume_at_trial(slot, job);
}

/* What the differences have learnt rests on the earlier size. */
static void resume_with_new_size(int n, fit_slot *slot, const fit_job *job) {
    copy_reals(n, slot->fit.trial, slot->fit.best);
    resume_at_trial(slot, job);
    if (takes_differences(slot))
        begin_differences(slot, job);
}

/* Returns whether a fit without observations goes on, since its unit or its size may have decided its end. */
static bool doubts_size(int n, fit_slot *slot, const fit_job *job) {
    fit_progress *fit = &slot->fit;
    if (!fit->gives_residuals || slot->trip.stage != EXCURSION_NONE ||
        (fit->state != FIT_CONVERGED && fit->state != FIT_STALLED))
        return false;
    const real unit = unit_for_verdict(n, slot);
    if (unit != fit->unit) {
        resume_with_new_size(n, slot, job);
        change_unit(slot, unit);
        return true;
    }
    if (slot->size.has_checked_verdict || !size_matters(fit))
        return false;
    slot->size.has_checked_verdict = true;
    begin_measurement(n, slot);
    return true;
}

/* Every verdict, rank and error rests on an evaluation in full precision, with sound pivots and central
 * differences. */
static void confirm(int n, fit_slot *slot, const fit_job *job, const fit_settings *settings) {
    fit_progress *fit = &slot->fit;
    if (doubts_size(n, slot, job))
        return;
    if (job_has_callback(job) && fit->state == FIT_CONVERGED && fit->cost > slot->ceiling &&
        slot->trip.stage == EXCURSION_NONE)
        fit->state = FIT_STALLED;
    const bool suspects_noise = takes_differences(slot) && fit->state == FIT_STALLED &&
                                fit->rank == full_rank(n, fit) && optgpu_order_noise_test(&slot->steps);
    if (slot->best_is_approximate || slot->best_is_rough || suspects_noise)
        copy_reals(n, fit->trial, fit->best);
    else if (begin_muting_test(n, slot) || !job_has_callback(job) || !excursion_goes_on(n, slot, settings))
        return;
    begin_again_at_trial(slot, job);
}

static void judge_muting(int n, fit_slot *slot, const fit_job *job, const fit_settings *settings) {
    slot->fit.state = FIT_STALLED;
    if (end_muting_test(n, slot)) {
        copy_reals(n, slot->fit.trial, slot->fit.best);
        begin_again_at_trial(slot, job);
    } else {
        confirm(n, slot, job, settings);
    }
}

static void judge_size(int n, fit_slot *slot, const fit_job *job, const fit_settings *settings) {
    if (!end_measurement(n, slot))
        return;
    if (slot->fit.state == FIT_RUNNING || size_upsets_verdict(n, slot))
        resume_with_new_size(n, slot, job);
    else
        confirm(n, slot, job, settings);
}

/* Returns whether the start, which has just been accepted, needs a measurement before any step or verdict. */
static bool doubts_start(int n, fit_slot *slot) {
    fit_progress *fit = &slot->fit;
    if (!fit->gives_residuals || slot->size.has_checked_start || !fit->has_new_best)
        return false;
    slot->size.has_checked_start = true;
    if (!size_matters(fit) || fit->state == FIT_CANCELLED)
        return false;
    fit->state = FIT_RUNNING;
    fit->iterations = 0;
    slot->ceiling = REAL_MAX;
    begin_measurement(n, slot);
    return true;
}

/* Returns whether the iteration may have it. If not, the same parameters are evaluated again. */
static bool admit_answer(int n, fit_slot *slot, const evaluation *answer) {
    const real cost = slot->fit.tried[AT(n, n)];
    const bool is_useful = (double)cost <= answer->useful_cost && is_finite(cost);
    if (slot->fit.gives_residuals && !slot->fit.started && !admit_start(n, slot))
        return false;
    if (answer->is_approximate && is_useful && !has_clear_pivots(n, answer)) {
        promote(slot);
        return false;
    }
    if (takes_differences(slot) && !is_useful)
        optgpu_leave_parameters(&slot->steps);
    return !takes_differences(slot) || !is_useful || review_differences(n, slot);
}

static void advance(int n, fit_slot *slot, const fit_settings *settings, const evaluation *answer,
                    bool is_forward) {
    fit_progress *fit = &slot->fit;
    const int greatest_rank = fit->greatest_rank;
    if (isnan(fit->tried[AT(n, n)]))
        fill_reals(EVALUATION_SIZE(n), fit->tried, (real)NAN);
    fit->full_step = NULL;
    fit->has_new_best = fit->has_poor_sums = false;
    advance_on_host(n, fit, settings);
    /* Poor sums may show a pivot where there is none. */
    if (fit->has_poor_sums)
        fit->greatest_rank = greatest_rank;
    if (fit->has_new_best) {
        fit->start_cost = real_max(fit->start_cost, fit->cost);
        slot->ceiling = real_min(slot->ceiling, (1 + CLEAR_RISE) * fit->cost + CLEAR_BLURS * cost_blur(fit));
        slot->trip.greatest_rank = (int)larger(slot->trip.greatest_rank, fit->rank);
        slot->best_is_approximate = answer->is_approximate;
        slot->took_approximate_steps |= answer->is_approximate;
        slot->best_is_rough = fit->has_poor_sums || is_forward;
    }
    if (takes_differences(slot))
        choose_next_differences(n, slot, settings, is_forward);
}

static void take_answer(int n, fit_slot *slot, const fit_job *job, const fit_settings *settings,
                        const evaluation *answer) {
    fit_progress *fit = &slot->fit;
    const real earlier_gain = fit->gain;
    const bool is_forward = takes_differences(slot) && !slot->steps.is_central;
    fit->given_lengths = answer->lengths;
    fit->given_step = answer->step;
    if (is_measuring(slot)) {
        judge_size(n, slot, job, settings);
    } else if (slot->muting == MUTING_IN_TEST) {
        judge_muting(n, slot, job, settings);
    } else if (admit_answer(n, slot, answer)) {
        advance(n, slot, settings, answer, is_forward);
        if (doubts_start(n, slot))
            return;
        if (fit->state != FIT_RUNNING)
            confirm(n, slot, job, settings);
        else if (answer->is_approximate && earlier_gain > 0)
            review_precision(slot, settings, earlier_gain);
    }
}

static bool has_finite_trial(int n, const fit_progress *fit) {
    bool finite = true;
    for (int j = 0; j < n; j++)
        finite &= is_finite(fit->trial[j]);
    return finite;
}

/* A column close to underflow makes its step overflow, and solving for the others turns that into NaN. No model
 * is defined there, so none is asked. */
static void reject_unseen(int n, fit_slot *slot, const fit_job *job, const fit_settings *settings) {
    fit_progress *fit = &slot->fit;
    if (fit->cost == REAL_MAX) {
        fit->state = FIT_NOT_FINITE;
        confirm(n, slot, job, settings);
    } else {
        fill_reals(EVALUATION_SIZE(n), fit->tried, (real)NAN);
        take_answer(n, slot, job, settings, &(evaluation){.system = fit->tried});
    }
}

static void start_over_in_full_precision(fit_slot *slot, const fit_job *job) {
    const data_survey data = slot->data;
    slot_begin(slot, job, slot->index,
               (fit_survey){data.points, (double)data.largest, data.valid, data.has_empty_bin});
    promote(slot);
}

void slot_advance(fit_slot *slot, const fit_job *job, const fit_settings *settings, const evaluation *answer) {
    const int n = job->model->parameter_count;
    fit_progress *fit = &slot->fit;
    take_answer(n, slot, job, settings, answer);
    while (fit->state == FIT_RUNNING && !has_finite_trial(n, fit))
        reject_unseen(n, slot, job, settings);
    if (distrusts_approximations(slot, settings))
        start_over_in_full_precision(slot, job);
    else
        prepare_request(slot, job);
}

void slot_stop(fit_slot *slot, const fit_job *job) {
    fit_progress *fit = &slot->fit;
    if (slot->trip.stage != EXCURSION_NONE && slot->trip.home_cost < fit->cost) {
        copy_reals(job->model->parameter_count, fit->best, slot->trip.home);
        fit->cost = slot->trip.home_cost;
    } else if (fit->cost == REAL_MAX && slot->earlier_cost < REAL_MAX) {
        fit->cost = slot->earlier_cost * fit->unit * fit->unit;
    }
    /* A factor from the narrow type gives no errors. */
    if (slot->took_approximate_steps && (slot->best_is_approximate || !fit->started))
        fill_reals(SYSTEM_SIZE(job->model->parameter_count), fit->factor, (real)NAN);
    fit->rank = fit->started ? fit->rank : slot->earlier_rank;
    fit->state = fit->cost < REAL_MAX ? FIT_CANCELLED : FIT_NOT_BEGUN;
}

double slot_best_cost(const fit_slot *slot) {
    const real cost = cost_without_unit(&slot->fit);
    return (double)(slot->earlier_cost < REAL_MAX ? real_min(cost, slot->earlier_cost) : cost);
}
