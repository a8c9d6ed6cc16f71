#include "fitting.h"

#include "faults.h"
#include "library.h"
#include "message.h"

#include <math.h>

/* A plan whose real arrays are given in fp64. In fp32 it works on copies. */
typedef struct {
    optgpu_fit *plan;
    optgpu_type type;
    GArray *copies;
} binding;

typedef struct {
    float *narrow;
    double *destination; /* NULL for an input */
    int64_t count;
} narrow_copy;

static void *reals(binding *b, const double *values, int64_t count, double *destination) {
    if (b->type == OPTGPU_F64)
        return (void *)values;
    const narrow_copy copy = {g_new(float, (gsize)count), destination, count};
    for (int64_t i = 0; i < count; i++)
        copy.narrow[i] = (float)values[i];
    g_array_append_val(b->copies, copy);
    return copy.narrow;
}

static void widen_and_free(void *element) {
    const narrow_copy *copy = element;
    for (int64_t i = 0; copy->destination && i < copy->count; i++)
        copy->destination[i] = (double)copy->narrow[i];
    g_free(copy->narrow);
}

static bool bind_input(binding *b, optgpu_input which, const double *values, int64_t count, int64_t stride) {
    return !values || succeeded(optgpu_fit_set_input(b->plan, which, reals(b, values, count, NULL), stride));
}

static bool bind_output(binding *b, optgpu_output which, double *values, int64_t count) {
    return succeeded(optgpu_fit_set_output(b->plan, which, reals(b, values, count, values)));
}

static bool bind_data(binding *b, const dataset *d, int64_t longest) {
    for (int i = 0; i < d->variable_count; i++)
        TRY(succeeded(optgpu_fit_set_variable(b->plan, optgpu_model_variable_name(d->equation.right, i),
                                              reals(b, d->variables[i], d->points, NULL), longest)));
    TRY(bind_input(b, OPTGPU_IN_OBSERVED, d->observed, d->points, longest));
    TRY(bind_input(b, OPTGPU_IN_SIGMA, d->sigma, d->points, longest));
    return d->fits == 1 || succeeded(optgpu_fit_set_input(b->plan, OPTGPU_IN_OFFSETS, d->offsets, 0));
}

static bool bind_options(binding *b, const options *o) {
    const parameter_set *p = &o->parameters;
    TRY(bind_input(b, OPTGPU_IN_LOWER, p->any_bound ? p->lower : NULL, p->count, 0));
    TRY(bind_input(b, OPTGPU_IN_UPPER, p->any_bound ? p->upper : NULL, p->count, 0));
    TRY(succeeded(optgpu_fit_set_input(b->plan, OPTGPU_IN_FIXED, p->any_fixed ? p->fixed : NULL, 0)));
    TRY(succeeded(optgpu_fit_set_int(b->plan, OPTGPU_METHOD, o->method)));
    TRY(succeeded(optgpu_fit_set_int(b->plan, OPTGPU_LOSS, o->loss)));
    TRY(succeeded(optgpu_fit_set_real(b->plan, OPTGPU_ROBUST_SCALE, o->loss_scale)));
    return o->max_iterations == DEFAULT_ITERATIONS ||
           succeeded(optgpu_fit_set_int(b->plan, OPTGPU_MAX_ITERATIONS, o->max_iterations));
}

static bool bind_results(binding *b, const fit_results *r) {
    const int64_t n = r->parameter_count;
    return bind_output(b, OPTGPU_OUT_STDERR, r->errors, r->fits * n) &&
           bind_output(b, OPTGPU_OUT_COVARIANCE, r->covariances, r->fits * n * n) &&
           bind_output(b, OPTGPU_OUT_COST, r->costs, r->fits) &&
           succeeded(optgpu_fit_set_output(b->plan, OPTGPU_OUT_STATE, r->states)) &&
           succeeded(optgpu_fit_set_output(b->plan, OPTGPU_OUT_ITERATIONS, r->iterations)) &&
           succeeded(optgpu_fit_set_output(b->plan, OPTGPU_OUT_PARAMETER_STATE, r->parameter_states)) &&
           succeeded(optgpu_fit_set_output(b->plan, OPTGPU_OUT_FREEDOM, r->freedoms));
}

static bool run_batch(fit_results *r, const dataset *d, progress_line *progress) {
    const options *o = d->options;
    g_autoptr(optgpu_context) ctx = NULL;
    g_autoptr(optgpu_fit) plan = NULL;
    TRY(succeeded(optgpu_context_create(&ctx, o->device)));
    TRY(succeeded(optgpu_fit_create(&plan, ctx, d->equation.right, o->type)));
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(narrow_copy));
    g_array_set_clear_func(copies, widen_and_free);
    binding b = {plan, o->type, copies};
    int64_t longest = 0;
    for (int64_t fit = 0; fit < d->fits; fit++)
        longest = MAX(longest, points_of(d, fit));
    TRY(bind_data(&b, d, longest) && bind_options(&b, o) && bind_results(&b, r));
    TRY(succeeded(optgpu_fit_set_progress(plan, progress->on_terminal ? progress_update : NULL, progress)));

    void *parameters = reals(&b, r->values, r->fits * r->parameter_count, r->values);
    const optgpu_status status = optgpu_fit_run(plan, d->fits, longest, parameters);
    progress_erase(progress);
    TRY(status == OPTGPU_NOT_CONVERGED || succeeded(status));
    r->device = g_strdup(optgpu_context_device(ctx));
    return true;
}

static void allocate(fit_results *r, const dataset *d) {
    const parameter_set *p = &d->options->parameters;
    const gsize fits = (gsize)d->fits, n = (gsize)p->count;
    *r = (fit_results){.fits = d->fits,
                       .parameter_count = p->count,
                       .values = g_new(double, fits *n),
                       .errors = g_new0(double, fits *n),
                       .covariances = g_new0(double, fits *n *n),
                       .costs = g_new0(double, fits),
                       .states = g_new0(int32_t, fits),
                       .iterations = g_new0(int32_t, fits),
                       .parameter_states = g_new0(int32_t, fits * n),
                       .freedoms = g_new0(int64_t, fits),
                       .problems = g_new0(char *, fits)};
    for (gsize i = 0; i < fits * n; i++)
        r->values[i] = p->start[i % n];
}

static bool screen_data(fit_results *r, dataset *d) {
    int64_t sound = 0;
    for (int64_t fit = 0; fit < d->fits; fit++) {
        r->problems[fit] = find_data_fault(d, fit);
        sound += !r->problems[fit];
        /* The library cannot see every fault: 1/y is finite where y is infinite. */
        if (r->problems[fit] && points_of(d, fit) > 0)
            d->observed[d->offsets[fit]] = (double)NAN;
    }
    if (sound > 0)
        return true;
    if (!group_of(d, 0))
        return REFUSE("%s", r->problems[0]);
    return REFUSE("no group can be fitted. The first is '%s': %s", shown(group_of(d, 0)), r->problems[0]);
}

bool run_fits(fit_results *results, dataset *d, progress_line *progress) {
    allocate(results, d);
    TRY(screen_data(results, d) && check_resolution(d) && run_batch(results, d, progress));
    for (int64_t fit = 0; fit < d->fits; fit++) {
        results->converged += results->states[fit] == OPTGPU_STATE_CONVERGED;
        if (!results->problems[fit])
            results->problems[fit] = explain_state(d, fit, results->states[fit]);
    }
    return true;
}

void fit_results_clear(fit_results *results) {
    for (int64_t fit = 0; fit < results->fits; fit++)
        g_free(results->problems[fit]);
    void *arrays[] = {results->device,   results->values,  results->errors,     results->covariances,
                      results->costs,    results->states,  results->iterations, results->parameter_states,
                      results->freedoms, results->problems};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_free(arrays[i]);
}

fit_outcome outcome_of(const fit_results *results, int64_t fit) {
    const int n = results->parameter_count;
    fit_outcome outcome = {.parameter_count = n,
                           .values = results->values + fit * n,
                           .errors = results->errors + fit * n,
                           .covariance = results->covariances + fit * n * n,
                           .parameter_states = results->parameter_states + fit * n,
                           .state = results->states[fit],
                           .iterations = results->iterations[fit],
                           .cost = results->costs[fit],
                           .freedom = results->freedoms[fit],
                           .problem = results->problems[fit]};
    outcome.fitted = outcome.state != OPTGPU_STATE_INVALID_DATA && outcome.state != OPTGPU_STATE_NOT_FINITE;
    outcome.reduced_cost = outcome.freedom > 0 ? outcome.cost / (double)outcome.freedom : (double)NAN;
    for (int i = 0; i < n; i++)
        outcome.rank_deficient |= outcome.parameter_states[i] == OPTGPU_PARAMETER_UNDETERMINED;
    return outcome;
}

double correlation(const fit_outcome *outcome, int i, int j) {
    const int n = outcome->parameter_count;
    const double *covariance = outcome->covariance;
    /* A variance can leave the range of its type although the error does not. */
    if (!isnormal(covariance[i * n + i]) || !isnormal(covariance[j * n + j]))
        return (double)NAN;
    const double value = covariance[i * n + j] / sqrt(covariance[i * n + i]) / sqrt(covariance[j * n + j]);
    return i == j ? 1 : CLAMP(value, -1, 1);
}
