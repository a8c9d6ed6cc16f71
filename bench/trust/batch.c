#include "batch.h"

#include "check.h"
#include "random.h"

static void *allocate(int64_t count, size_t bytes) {
    void *memory = calloc((size_t)count, bytes);
    if (!memory)
        stop("out of memory");
    return memory;
}

static double rounded(optgpu_type type, double value) {
    return type == OPTGPU_F32 ? (double)(float)value : value;
}

static double power_of_ten(uint64_t *seed, double low, double high) {
    return pow(10, random_between(seed, low, high));
}

/* A start is off by up to a factor of 1.3, 3, 10 or 100, and now and then has the wrong sign. A box holds the
 * start, and often not the truth. */
static void draw_parameters(random_batch *batch, int64_t fit, double y_unit, double x_unit, uint64_t *seed) {
    static const double spreads[] = {0.1, 0.5, 1, 2};
    const double spread = spreads[fit % 4];
    for (int j = 0; j < batch->model->n; j++) {
        const parameter_kind kind = batch->model->kinds[j];
        const int64_t at = fit * batch->model->n + j;
        const double truth = kind.value * power_of_ten(seed, -0.15, 0.15) * pow(y_unit, kind.y_power) *
                             pow(x_unit, kind.x_power);
        const double sign = kind.y_power != 0 && random_bits(seed) % 16 == 0 ? -1 : 1;
        batch->truth[at] = truth;
        batch->start[at] = rounded(batch->type, sign * truth * power_of_ten(seed, -spread, spread));
        const double low = random_bits(seed) % 2 ? 0 : truth * random_between(seed, 0.2, 1.2);
        const double high = random_bits(seed) % 2 ? (double)INFINITY : truth * random_between(seed, 0.8, 5);
        if (batch->lower) {
            batch->lower[at] = rounded(batch->type, fmin(low, batch->start[at]));
            batch->upper[at] = rounded(batch->type, fmax(fmax(high, 1.1 * low), batch->start[at]));
            batch->upper[at] = batch->upper[at] > batch->lower[at] ? batch->upper[at] : (double)INFINITY;
        }
    }
}

/* A fifth of the fits have no noise. In fp32 the units leave room for their squares. */
static void draw_fit(random_batch *batch, int64_t fit, uint64_t *seed) {
    const double decades = batch->type == OPTGPU_F64 ? 20 : 10;
    const double y_unit = power_of_ten(seed, -20, 20), x_unit = power_of_ten(seed, -decades, decades);
    const double noise = fit % 5 == 0 ? 0 : y_unit * power_of_ten(seed, batch->type == OPTGPU_F64 ? -6 : -3, 0);
    const int points = batch->model->points;
    double *x = batch->x + fit * points, *y = batch->y + fit * points, values[MOST_POINTS];
    draw_parameters(batch, fit, y_unit, x_unit, seed);
    for (int i = 0; i < points; i++)
        x[i] = rounded(batch->type, x_unit * 5 * (i + random_between(seed, 0.1, 0.9)) / points);
    const trust_problem problem = problem_of(batch, fit);
    evaluate(&problem, problem.typical, values, NULL, 0, 0);
    for (int i = 0; i < points; i++)
        y[i] = rounded(batch->type, values[i] + noise * random_normal(seed));
}

random_batch draw_batch(const random_model *model, optgpu_type type, bool has_bounds, int64_t fits,
                        uint64_t seed) {
    const int64_t parameters = fits * model->n;
    random_batch batch = {.model = model,
                          .type = type,
                          .fits = fits,
                          .x = allocate(fits * model->points, sizeof(double)),
                          .y = allocate(fits * model->points, sizeof(double)),
                          .truth = allocate(parameters, sizeof(double)),
                          .start = allocate(parameters, sizeof(double)),
                          .lower = has_bounds ? allocate(parameters, sizeof(double)) : NULL,
                          .upper = has_bounds ? allocate(parameters, sizeof(double)) : NULL,
                          .answer = allocate(parameters, sizeof(double)),
                          .states = allocate(fits, sizeof(int32_t)),
                          .ranks = allocate(fits, sizeof(int32_t))};
    for (int64_t fit = 0; fit < fits; fit++)
        draw_fit(&batch, fit, &seed);
    return batch;
}

static void *in_type(optgpu_context *ctx, const random_batch *batch, const double *values, int64_t each) {
    void *converted = values ? allocate(batch->fits * each, sizeof(double)) : NULL;
    if (values)
        check(optgpu_amp_convert(ctx, OPTGPU_F64, batch->type, batch->fits * each, values, converted));
    return converted;
}

void fit_batch(optgpu_context *ctx, random_batch *batch) {
    const int n = batch->model->n, points = batch->model->points;
    char names[] = "a,b,c,d,e,f";
    names[2 * n - 1] = '\0';
    optgpu_context *cpu = NULL;
    check(optgpu_context_create(&cpu, "cpu"));
    void *x = in_type(cpu, batch, batch->x, points), *y = in_type(cpu, batch, batch->y, points);
    void *lower = in_type(cpu, batch, batch->lower, n), *upper = in_type(cpu, batch, batch->upper, n);
    void *parameters = in_type(cpu, batch, batch->start, n);
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    check(optgpu_model_parse(&model, batch->model->formula, names));
    check(optgpu_fit_create(&fit, ctx, model, batch->type));
    check(optgpu_fit_set_variable(fit, "x", x, points));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, points));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_LOWER, lower, n));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_UPPER, upper, n));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, batch->states));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_RANK, batch->ranks));
    check(optgpu_fit_run(fit, batch->fits, points, parameters));
    check(optgpu_amp_convert(cpu, batch->type, OPTGPU_F64, batch->fits * n, parameters, batch->answer));
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(cpu);
    free(x), free(y), free(lower), free(upper), free(parameters);
}

trust_problem problem_of(const random_batch *batch, int64_t fit) {
    const int n = batch->model->n, points = batch->model->points;
    return (trust_problem){.model = batch->model->function,
                           .n = n,
                           .points = points,
                           .x = batch->x + fit * points,
                           .y = batch->y + fit * points,
                           .typical = batch->truth + fit * n,
                           .lower = batch->lower ? batch->lower + fit * n : NULL,
                           .upper = batch->upper ? batch->upper + fit * n : NULL};
}

void free_batch(random_batch *batch) {
    free(batch->x), free(batch->y), free(batch->truth), free(batch->start), free(batch->lower);
    free(batch->upper), free(batch->answer), free(batch->states), free(batch->ranks);
}

/* fp32 resolves a share of 1e-5 of its cost, which is the square of a cosine, and cannot place its parameters
 * finely enough to remove a slope below rounding. */
verdict_faults judge_claim(const assessment *found, optgpu_type type, bool claims_convergence,
                           bool claims_full_rank) {
    const double beyond_rounding = type == OPTGPU_F64 ? found->residual : found->cosine * found->residual;
    const bool has_slope = found->cosine > (type == OPTGPU_F64 ? 1e-5 : sqrt(1e-5)) &&
                           beyond_rounding > ROUNDING_MARGIN * found->rounding;
    return (verdict_faults){claims_convergence && (has_slope || isinf(found->residual)),
                            claims_convergence && claims_full_rank && found->is_on_plateau};
}
