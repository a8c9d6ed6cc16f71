#include "optim/report.h"

#include "core/error.h"
#include "optim/diagnose.h"

#define SAME(ours, theirs) ((int)(ours) == (int)(theirs))
_Static_assert(SAME(FIT_CONVERGED, OPTGPU_STATE_CONVERGED) && SAME(FIT_NOT_BEGUN, OPTGPU_STATE_NOT_BEGUN) &&
                   SAME(PARAMETER_NOT_FITTED, OPTGPU_PARAMETER_NOT_FITTED) &&
                   SAME(LOSS_POISSON, OPTGPU_LOSS_POISSON),
               "the iteration's lists follow the public ones");

const char *optgpu_fit_state_name(int32_t state) {
    static const char *const names[] = {"converged",    "iteration limit", "stalled",  "not finite",
                                        "invalid data", "cancelled",       "not begun"};
    return state >= 0 && state < COUNT_OF(names) ? names[state] : "unknown";
}

const char *optgpu_parameter_state_name(int32_t state) {
    static const char *const names[] = {
        "estimated", "fixed", "at a bound", "undetermined", "no degrees of freedom", "not fitted"};
    return state >= 0 && state < COUNT_OF(names) ? names[state] : "unknown";
}

static const char *meaning_of(int state, int loss) {
    if (state == FIT_ITERATION_LIMIT)
        return "it reached the iteration limit; try a better start or raise OPTGPU_MAX_ITERATIONS";
    if (state == FIT_NOT_FINITE)
        return loss == LOSS_POISSON
                   ? "at the start values the model is negative, is zero under a count, or is not finite"
                   : "the model, a derivative or the cost is not finite at the start values";
    return loss == LOSS_POISSON
               ? "it stalled where no step lowers the cost or a parameter has no effect; try a better start, "
                 "and "
                 "bounds that keep the model from going negative"
               : "it stalled where no step lowers the cost or a parameter has no effect; try a better start";
}

optgpu_status optgpu_report_outcome(optgpu_context *ctx, const fit_job *job, const job_outcome *outcome) {
    const fit_failures *failures = &outcome->failures;
    if (outcome->cancelled)
        return FAIL_AT(OPTGPU_CANCELLED, outcome->begun,
                       "the %s callback cancelled the run after %" PRId64 " of %" PRId64 " fits had begun",
                       outcome->stopped_by_model ? "model's" : "progress", outcome->begun, job->fits);
    if (failures->count == 0)
        return OPTGPU_OK;
    const optgpu_status diagnosis = failures->first_state == FIT_INVALID_DATA
                                        ? optgpu_diagnose_data(ctx, job, failures->first)
                                        : optgpu_diagnose_tables(ctx, job);
    if ((diagnosis != OPTGPU_OK && diagnosis != OPTGPU_INVALID_DATA) || is_refused(job, failures))
        return diagnosis;
    const char *cause =
        diagnosis == OPTGPU_OK ? meaning_of(failures->first_state, job->loss) : optgpu_last_error();
    if (job->fits == 1)
        return FAIL_AT(OPTGPU_NOT_CONVERGED, 0, "the fit did not converge: %s", cause);
    return FAIL_AT(OPTGPU_NOT_CONVERGED, failures->first,
                   "%" PRId64 " of %" PRId64 " fits did not converge; the first has index %" PRId64 ": %s",
                   failures->count, job->fits, failures->first, cause);
}
