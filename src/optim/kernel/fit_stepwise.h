/* The fit kernel for reports of each iteration. A launch makes one evaluation, and the fits stay in device
 * memory until the next. It follows head.h and the model's generated functions. */
#include "optim/kernel/turns.h"

typedef char the_host_leaves_room_for_a_fit[sizeof(fit_progress) <= SAVED_FIT_BYTES(N) ? 1 : -1];

INLINE void save(const fit_progress *fit, const fit_arguments *arguments, int64_t index) {
    GLOBAL fit_glimpse *glimpse = GLOBAL_POINTER(fit_glimpse, arguments->glimpses) + index;
    glimpse->state = fit->state;
    glimpse->iterations = fit->iterations;
    glimpse->cost.value = cost_without_unit(fit);
    GLOBAL_POINTER(fit_progress, arguments->saved_fits)[index] = *fit;
}

KERNEL(GROUP_THREADS) void fit_batch(const fit_arguments arguments) {
    LOCAL_ARRAY real staged[STAGED_POINTS ? STAGED_REALS : 1];
    LOCAL_ARRAY real scratch[TEAM_SCRATCH];
    LOCAL_ARRAY int staging_flag[1];
    const bool shared_are_valid = stage_shared_inputs(&arguments, staged, staging_flag);
    const int place = own_place(), index = fit_at(&arguments, place);
    const bool has_fit = place < (int)arguments.fits, resumes = has_fit && arguments.resumes;
    fit_progress fit;
    fit_inputs inputs;
    open_fit(&fit, &inputs, &arguments, index, true, shared_are_valid, staged, scratch);
    if (resumes)
        fit = GLOBAL_POINTER(const fit_progress, arguments.saved_fits)[index];
    const bool writes = has_fit && team_lane() == 0 && !(resumes && fit.state != FIT_RUNNING);
    fit.state = has_fit ? fit.state : FIT_NOT_BEGUN;
    /* A fit that has ended takes an empty turn, since barriers under a condition are slow to compile. */
    inputs.points = fit.state == FIT_RUNNING ? inputs.points : 0;
    take_turn(&fit, &inputs, &arguments.settings, !any_in_step(fit.state == FIT_RUNNING && !fit.careful),
              scratch);
    if (writes)
        save(&fit, &arguments, index);
    if (writes && fit.state != FIT_RUNNING)
        report(&fit, &arguments, index);
}
