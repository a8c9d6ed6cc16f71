/* A team's fit from its start to its results, one evaluation at a time. */
#ifndef OPTGPU_OPTIM_KERNEL_TURNS_H
#define OPTGPU_OPTIM_KERNEL_TURNS_H

#include "optim/iteration/iteration.h"
#include "optim/iteration/results.h"
#include "optim/kernel/passes.h"
#include "optim/kernel/staging.h"
#include "optim/kernel/survey.h"

/* About how many quick passes a careful one costs. */
#define COST_OF_CARE 8

/* Afterwards the compiler knows that there is no care, nor any unit that would need it. */
INLINE void defer_if_careful(fit_progress *fit) {
    if (!ONLY_PLAIN_STEPS)
        return;
    fit->state = fit->careful && fit->state == FIT_RUNNING ? FIT_DEFERRED : fit->state;
    fit->careful = false;
    fit->unit = 1;
}

/* The start is in `trial`. */
INLINE void begin(fit_progress *fit, const fit_arguments *arguments, int64_t index, data_survey data) {
    fit->loss_scale = arguments->loss_scale.value;
    const int64_t muted_by[2 * N] = MUTED_BY;
    UNROLL
    for (int j = 0; j < 2 * N; j++)
        fit->muted_by[j] = muted_by[j];
    if (CONSTRAINED) {
        data.valid &=
            read_box(N, fit, PART_OF(const real, arguments->lower, index),
                     PART_OF(const real, arguments->upper, index), PART_OF(const int, arguments->fixed, index));
    }
    fit_begin(N, fit, data, WANTS_ERRORS);
    defer_if_careful(fit);
}

/* For a whole crew, of which the teams that are vacant begin fit `index`. */
INLINE void open_fit(fit_progress *fit, fit_inputs *inputs, const fit_arguments *arguments, int index,
                     bool vacant, bool shared_are_valid, LOCAL real *staged, LOCAL real *scratch) {
    UNROLL
    for (int j = 0; j < N; j++)
        if (vacant)
            fit->trial[j] = GLOBAL_POINTER(const real, arguments->parameters)[(int64_t)index * N + j];
    open_inputs(arguments, index, vacant, staged, inputs);
    data_survey data = survey_data(inputs, scratch);
    data.valid &= shared_are_valid;
    if (vacant)
        begin(fit, arguments, index, data);
}

/* A crew makes one kind of pass at a time. Those who want care wait until that has cost them as many turns as
 * their pass would cost the others, and so gather to share it. */
INLINE bool gives_care(const fit_progress *fit, int *waited) {
    if (ONLY_PLAIN_STEPS || CREW == TEAM)
        return fit->careful;
    const bool running = fit->state == FIT_RUNNING;
    *waited += subgroup_count(running && fit->careful);
    const bool gives = *waited >= COST_OF_CARE * subgroup_count(running && !fit->careful);
    *waited = gives ? 0 : *waited;
    return gives;
}

/* A crew evaluates together, whether or not a team's own fit asked, so every exchange is uniform. */
INLINE void take_turn(fit_progress *fit, const fit_inputs *inputs, const fit_settings *settings, bool careful,
                      LOCAL real *scratch) {
    if (careful)
        evaluate_carefully(fit, inputs);
    else
        evaluate_quickly(fit, inputs);
    if (TEAM_IS_GROUP)
        group_combine(fit, careful, scratch);
    if (fit->state == FIT_RUNNING && fit->careful == careful)
        fit_advance(N, fit, settings);
    defer_if_careful(fit);
}

INLINE void report(fit_progress *fit, const fit_arguments *arguments, int index) {
    if (fit->state != FIT_CONVERGED) {
        if (ONLY_PLAIN_STEPS && fit->state == FIT_DEFERRED) {
            defer(arguments, index);
            return;
        }
        atomic_add_int(&tally_of(arguments)->failures, 1);
        atomic_min_int(&tally_of(arguments)->first_failure, index * FAILURE_STATES + fit->state);
        if (fit->state == FIT_INVALID_DATA && arguments->refuses_invalid_data)
            return;
    }
    fit_outputs outputs;
    outputs.parameters = GLOBAL_POINTER(real, arguments->parameters);
    outputs.states = OPTIONAL_POINTER(int, arguments->states);
    outputs.iterations = OPTIONAL_POINTER(int, arguments->iterations);
    outputs.ranks = OPTIONAL_POINTER(int, arguments->ranks);
    outputs.costs = OPTIONAL_POINTER(real, arguments->costs);
    outputs.freedoms = OPTIONAL_POINTER(int64_t, arguments->freedoms);
    outputs.errors = OPTIONAL_POINTER(real, arguments->errors);
    outputs.covariances = OPTIONAL_POINTER(real, arguments->covariances);
    outputs.parameter_states = OPTIONAL_POINTER(int, arguments->parameter_states);
    fit_store(N, fit, &outputs, index, WANTS_ERRORS);
}

#endif
