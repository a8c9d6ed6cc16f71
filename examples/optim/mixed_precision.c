/* Fits y = tanh(A p) in fp64, then again with J'J formed in fp16, which must give the same answer. That saves
 * time on a GPU where J'J is most of the work, as with thousands of parameters. Usage: mixed_precision
 * [PARAMETERS] */
#include "check.h"
#include "random.h"

typedef struct {
    int64_t n, points;
    double *a; /* column-major */
    double *observed;
} layer;

static void respond(const layer *net, const double *p, double *y) {
    for (int64_t i = 0; i < net->points; i++)
        y[i] = 0;
    for (int64_t j = 0; j < net->n; j++)
        for (int64_t i = 0; i < net->points; i++)
            y[i] += net->a[j * net->points + i] * p[j];
    for (int64_t i = 0; i < net->points; i++)
        y[i] = tanh(y[i]);
}

/* It stays in fp64. The library makes the narrow copy of J, and guards it against overflow. */
static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    (void)request;
    const layer *net = user;
    double *y = values, *slopes = jacobian;
    respond(net, parameters, y);
    for (int64_t j = 0; slopes && j < net->n; j++)
        for (int64_t i = 0; i < net->points; i++)
            slopes[j * net->points + i] = (1 - y[i] * y[i]) * net->a[j * net->points + i];
    return 0;
}

/* Returns the number of evaluations that used the narrow type. */
static int64_t fit_in(optgpu_context *ctx, layer *net, optgpu_type type, double *p) {
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    int32_t state = 0, steps = 0;
    int64_t narrow = 0;
    check(optgpu_model_from_callback(&model, net->n, evaluate, net, OPTGPU_HAS_JACOBIAN));
    check(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    check(optgpu_fit_set_int(fit, OPTGPU_MIXED_PRECISION, type));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, net->observed, 0));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, &state));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_ITERATIONS, &steps));
    check(optgpu_fit_run(fit, 1, net->points, p));
    check(optgpu_fit_get_statistic(fit, OPTGPU_FIT_MIXED_EVALUATIONS, &narrow));
    printf("%-5s on %s: %s after %d steps, with %d evaluations in fp16\n",
           type == OPTGPU_F64 ? "fp64" : "mixed", optgpu_context_device(ctx), optgpu_fit_state_name(state),
           (int)steps, (int)narrow);
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    return narrow;
}

static double *zeros(int64_t count) {
    double *array = calloc((size_t)count, sizeof *array);
    if (!array)
        stop("out of memory");
    return array;
}

int main(int argc, char **argv) {
    /* "auto" would keep a smaller fit on the CPU. */
    const int64_t n = argc > 1 ? strtoll(argv[1], NULL, 10) : 512, points = 64 * n;
    if (n < 1 || n > OPTGPU_MAX_CALLBACK_PARAMETERS)
        stop("usage: mixed_precision [PARAMETERS], from 1 to 32768");
    layer net = {n, points, zeros(points * n), zeros(points)};
    double *truth = zeros(n), *full = zeros(n), *mixed = zeros(n);
    uint64_t seed = 1;
    for (int64_t at = 0; at < points * n; at++)
        net.a[at] = random_normal(&seed) / sqrt((double)n);
    for (int64_t j = 0; j < n; j++)
        truth[j] = random_normal(&seed);
    respond(&net, truth, net.observed);
    for (int64_t i = 0; i < points; i++)
        net.observed[i] += 0.01 * random_normal(&seed);

    optgpu_context *ctx = NULL;
    check(optgpu_context_create(&ctx, NULL));
    fit_in(ctx, &net, OPTGPU_F64, full);
    if (fit_in(ctx, &net, OPTGPU_F16, mixed) == 0)
        printf("Only a GPU uses mixed precision, so both fits ran in fp64.\n");
    optgpu_context_destroy(ctx);

    double from_truth = 0, from_full = 0;
    for (int64_t j = 0; j < n; j++) {
        from_truth = fmax(from_truth, fabs(mixed[j] - truth[j]));
        from_full = fmax(from_full, fabs(mixed[j] - full[j]));
    }
    printf("largest difference from the truth: %.1e\nlargest difference from fp64: %.1e\n", from_truth,
           from_full);
    free(net.a);
    free(net.observed);
    free(truth);
    free(full);
    free(mixed);
    return 0;
}
