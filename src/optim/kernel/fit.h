/* The fused fit kernel: a team of threads runs a fit to its end, and the Jacobian is never stored.
 * It follows head.h and the model's generated functions. */
#include "optim/iteration/iteration.h"
#include "optim/iteration/results.h"
#include "optim/kernel/passes.h"
#include "optim/kernel/survey.h"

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
}

/* Threads that are in step evaluate together, whether or not their own fit asked, so every exchange is
 * uniform. Fits that want care wait until no neighbour wants speed, and then share the slow passes. */
INLINE void take_turn(fit_progress *fit, const fit_inputs *inputs, const fit_settings *settings,
                      LOCAL real *scratch) {
    const bool running = fit->state == FIT_RUNNING;
    const bool careful = !any_in_step(running && !fit->careful);
    if (careful)
        evaluate_carefully(fit, inputs);
    else
        evaluate_quickly(fit, inputs);
    if (TEAM_IS_GROUP)
        group_combine(fit, careful, scratch);
    if (running && fit->careful == careful)
        fit_advance(N, fit, settings);
}

typedef char the_host_leaves_room_for_a_fit[sizeof(fit_progress) <= SAVED_FIT_BYTES(N) ? 1 : -1];

INLINE void save(const fit_progress *fit, const fit_arguments *arguments, int64_t index) {
    GLOBAL fit_glimpse *glimpse = GLOBAL_POINTER(fit_glimpse, arguments->glimpses) + index;
    glimpse->state = fit->state;
    glimpse->iterations = fit->iterations;
    glimpse->cost.value = cost_without_unit(fit);
    GLOBAL_POINTER(fit_progress, arguments->saved_fits)[index] = *fit;
}

INLINE void report(fit_progress *fit, const fit_arguments *arguments, int64_t index) {
    if (fit->state != FIT_CONVERGED) {
        GLOBAL failure_tally *tally = GLOBAL_POINTER(failure_tally, arguments->tally);
        atomic_add_int(&tally->count, 1);
        atomic_min_int(&tally->first, (int)index * FAILURE_STATES + fit->state);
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

KERNEL(GROUP_THREADS) void fit_batch(const fit_arguments arguments) {
    LOCAL_ARRAY real staged[STAGED_POINTS ? STAGED_REALS : 1];
    LOCAL_ARRAY real scratch[TEAM_SCRATCH];
    LOCAL_ARRAY int staging_flag[1];
    const int64_t first = group_index() * GROUP_FITS;
    const int fits = arguments.fits - first < GROUP_FITS ? (int)(arguments.fits - first) : GROUP_FITS;
    /* A team beyond the last fit computes along on its data, and writes nothing. */
    const int team = (int)((unsigned)thread_in_group() / TEAM);
    const int member = team < fits ? team : fits - 1;
    const int64_t index = first + member;

    fit_progress fit;
    UNROLL
    for (int j = 0; j < N; j++)
        fit.trial[j] = GLOBAL_POINTER(const real, arguments.parameters)[index * N + j];
    fit_inputs inputs;
    bool valid = open_inputs(&arguments, first, fits, member, team_lane(), staged, &inputs);
    if (STAGED_POINTS)
        valid = group_all(valid, staging_flag);
    data_survey data = survey_data(&inputs, scratch);
    data.valid &= valid;
    begin(&fit, &arguments, index, data);
    const bool resumes = STEPWISE && arguments.resumes && team < fits;
    if (resumes)
        fit = GLOBAL_POINTER(const fit_progress, arguments.saved_fits)[index];
    const bool writes = team < fits && team_lane() == 0 && !(resumes && fit.state != FIT_RUNNING);
    if (team >= fits)
        fit.state = FIT_CONVERGED;
    if (STEPWISE) {
        /* A fit that has ended takes an empty turn, since barriers under a condition are slow to compile. */
        inputs.points = fit.state == FIT_RUNNING ? inputs.points : 0;
        take_turn(&fit, &inputs, &arguments.settings, scratch);
        if (writes)
            save(&fit, &arguments, index);
    }
    while (!STEPWISE && any_in_step(fit.state == FIT_RUNNING))
        take_turn(&fit, &inputs, &arguments.settings, scratch);
    if (writes && fit.state != FIT_RUNNING)
        report(&fit, &arguments, index);
}
