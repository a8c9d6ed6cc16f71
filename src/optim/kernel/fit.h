/* The fused fit kernel: a team of threads runs a fit to its end, and the Jacobian is never stored.
 * It follows head.h and the model's generated functions. */
#include "optim/kernel/turns.h"

KERNEL_FOR_GROUPS(GROUP_THREADS, RESIDENT_GROUPS) void fit_batch(const fit_arguments arguments) {
    LOCAL_ARRAY real staged[STAGED_POINTS ? STAGED_REALS : 1];
    LOCAL_ARRAY real scratch[TEAM_SCRATCH];
    LOCAL_ARRAY int staging_flag[1];
    const bool shared_are_valid = stage_shared_inputs(&arguments, staged, staging_flag);
    fit_progress fit;
    fit_inputs inputs;
    int index = 0, waited_for_care = 0;
    bool vacant = true, has_more = false;
    do {
        const int place = take_place(&arguments, vacant, &has_more);
        const bool has_fit = !vacant || place < (int)arguments.fits;
        index = vacant ? fit_at(&arguments, place) : index;
        open_fit(&fit, &inputs, &arguments, index, vacant, shared_are_valid, staged, scratch);
        fit.state = has_fit ? fit.state : FIT_NOT_BEGUN;
        for (int idled = 0;;) {
            const int idle =
                TEAM_IS_GROUP ? (fit.state != FIT_RUNNING) * CREW : subgroup_count(fit.state != FIT_RUNNING);
            idled += has_more ? idle : 0;
            if (idle == CREW || idled > (int)arguments.patience)
                break;
            take_turn(&fit, &inputs, &arguments.settings, gives_care(&fit, &waited_for_care), scratch);
        }
        vacant = fit.state != FIT_RUNNING;
        if (vacant && fit.state != FIT_NOT_BEGUN && team_lane() == 0)
            report(&fit, &arguments, index);
    } while (has_more);
}
