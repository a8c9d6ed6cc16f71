/* Batches of small fits other than the spots, on device arrays of an NVIDIA GPU, at default settings.
 * Usage: gpu_workloads [WORKLOAD [THREADS_PER_FIT]...], where WORKLOAD counts from 0. */
#include "fit_timing.h"
#include "random.h"

enum { POINTS_IN_ALL = 1 << 25 };

/* With a side, the points are a square grid of x and y; else x runs from 0 to 1. The truth varies by a tenth,
 * and a start is off by up to a factor of `spread`. */
typedef struct {
    const char *name, *formula, *parameters;
    int points, side;
    double noise, spread;
    const double *truth;
} workload;

#define DECAYS "a*exp(-x/t)+b*exp(-x/u)", "a,t,b,u"
#define PEAKS "a*exp(-((x-m)/s)^2)+b*exp(-((x-n)/t)^2)+c*exp(-((x-o)/u)^2)+d", "a,m,s,b,n,t,c,o,u,d"
#define ELLIPSE \
    "a*exp(-(((x-u)*cos(r)+(y-v)*sin(r))/s)^2/2-(((y-v)*cos(r)-(x-u)*sin(r))/t)^2/2)+b", "a,u,v,s,t,r,b"

static const double TWO_RATES[] = {100, 0.08, 50, 0.6}, TILTED[] = {500, 6, 6, 1.5, 2.8, 0.6, 10};
static const double THREE_PEAKS[] = {100, 0.2, 0.06, 70, 0.45, 0.08, 90, 0.8, 0.1, 10};

static const workload WORKLOADS[] = {{"two decays", DECAYS, 16, 0, 0.5, 1.2, TWO_RATES},
                                     {"two decays", DECAYS, 64, 0, 0.5, 1.2, TWO_RATES},
                                     {"two decays", DECAYS, 256, 0, 0.5, 1.2, TWO_RATES},
                                     {"rotated Gaussian", ELLIPSE, 169, 13, 17, 1.1, TILTED},
                                     {"three peaks", PEAKS, 1000, 0, 3, 1.05, THREE_PEAKS},
                                     {"decays, poor starts", DECAYS, 64, 0, 0.5, 10, TWO_RATES},
                                     {"Gaussian, poor starts", ELLIPSE, 169, 13, 17, 2, TILTED}};

typedef struct {
    optgpu_context *ctx;
    optgpu_fit *fit;
    optgpu_type type;
    int64_t fits, points, parameter_bytes;
    void *start, *parameters, *states, *iterations;
} batch;

static void *device_memory(const batch *b, int64_t count) {
    void *memory = NULL;
    check(optgpu_malloc(b->ctx, count * (int64_t)sizeof(double), &memory));
    return memory;
}

static void *on_device(const batch *b, const double *values, int64_t count) {
    void *memory = device_memory(b, count);
    check(optgpu_amp_convert(b->ctx, OPTGPU_F64, b->type, count, values, memory));
    return memory;
}

static void bind_grid(const batch *b, const workload *w) {
    double *x = host_reals(w->points), *y = host_reals(w->points);
    for (int i = 0; i < w->points; i++) {
        const int row = w->side ? i / w->side : 0;
        x[i] = w->side ? i % w->side : (double)i / w->points;
        y[i] = row;
    }
    check(optgpu_fit_set_variable(b->fit, "x", on_device(b, x, w->points), 0));
    if (w->side)
        check(optgpu_fit_set_variable(b->fit, "y", on_device(b, y, w->points), 0));
    free(x), free(y);
}

static void simulate(batch *b, const workload *w, int64_t n) {
    double *truth = host_reals(b->fits * n), *start = host_reals(b->fits * n),
           *y = host_reals(b->fits * w->points);
    uint64_t seed = 1;
    for (int64_t i = 0; i < b->fits * n; i++) {
        truth[i] = w->truth[i % n] * random_between(&seed, 0.9, 1.1);
        start[i] = truth[i] * pow(w->spread, random_between(&seed, -1, 1));
    }
    void *observed = device_memory(b, b->fits * w->points);
    check(optgpu_fit_evaluate(b->fit, b->fits, w->points, on_device(b, truth, b->fits * n), observed));
    check(optgpu_amp_convert(b->ctx, b->type, OPTGPU_F64, b->fits * w->points, observed, y));
#pragma omp parallel for
    for (int64_t fit = 0; fit < b->fits; fit++) {
        uint64_t own_seed = (uint64_t)fit << 32;
        for (int i = 0; i < w->points; i++)
            y[fit * w->points + i] += w->noise * random_normal(&own_seed);
    }
    check(optgpu_amp_convert(b->ctx, OPTGPU_F64, b->type, b->fits * w->points, y, observed));
    check(optgpu_fit_set_input(b->fit, OPTGPU_IN_OBSERVED, observed, w->points));
    b->start = on_device(b, start, b->fits * n);
    free(truth), free(start), free(y);
}

static batch open_batch(const workload *w, optgpu_type type) {
    batch b = {
        .ctx = open_gpu_or_skip("cuda"), .type = type, .fits = POINTS_IN_ALL / w->points, .points = w->points};
    optgpu_model *model = NULL;
    check(optgpu_model_parse(&model, w->formula, w->parameters));
    check(optgpu_fit_create(&b.fit, b.ctx, model, type));
    const int64_t n = optgpu_model_parameter_count(model);
    optgpu_model_destroy(model);
    bind_grid(&b, w);
    simulate(&b, w, n);
    b.parameter_bytes = b.fits * n * (type == OPTGPU_F64 ? 8 : 4);
    b.parameters = device_memory(&b, b.fits * n);
    check(optgpu_fit_set_output(b.fit, OPTGPU_OUT_STATE, b.states = device_memory(&b, b.fits)));
    check(optgpu_fit_set_output(b.fit, OPTGPU_OUT_ITERATIONS, b.iterations = device_memory(&b, b.fits)));
    return b;
}

static void reset(void *user) {
    const batch *b = user;
    check(optgpu_copy(b->ctx, b->parameters, b->start, b->parameter_bytes));
    check(optgpu_synchronize(b->ctx));
}

static void run(void *user) {
    const batch *b = user;
    check(optgpu_fit_run(b->fit, b->fits, b->points, b->parameters));
}

static void measure(batch *b, const char *name, int threads) {
    check(optgpu_fit_set_int(b->fit, OPTGPU_THREADS_PER_FIT, threads));
    const double first = seconds_once(reset, run, b), seconds = median_seconds(reset, run, b);
    int32_t *states = (void *)host_reals(b->fits), *steps = states + b->fits;
    check(optgpu_copy(b->ctx, states, b->states, b->fits * (int64_t)sizeof *states));
    check(optgpu_copy(b->ctx, steps, b->iterations, b->fits * (int64_t)sizeof *steps));
    double all_steps = 0, failed = 0, fits = (double)b->fits;
    int most_steps = 0;
    for (int64_t fit = 0; fit < b->fits; fit++) {
        all_steps += steps[fit];
        most_steps = steps[fit] > most_steps ? steps[fit] : most_steps;
        failed += states[fit] != OPTGPU_STATE_CONVERGED;
    }
    printf("%-22s %5d %s %7d %9.3f %9.2f %6.1f %5d %8.3f%% %9.1f %6.1f\n", name, (int)b->points,
           b->type == OPTGPU_F64 ? "fp64" : "fp32", threads, 1e3 * seconds, fits / seconds / 1e6,
           all_steps / fits, most_steps, 100 * failed / fits,
           (all_steps + fits) * (double)b->points / seconds / 1e9, first);
    free(states);
}

int main(int argc, char **argv) {
    printf("%-21s %6s type threads %9s %9s %6s %5s %9s %9s %6s\n", "", "points", "ms", "M fits/s", "steps",
           "most", "failed", "G points/s", "first");
    for (int i = 0; i < (int)(sizeof WORKLOADS / sizeof WORKLOADS[0]); i++) {
        for (int type = OPTGPU_F32; type >= OPTGPU_F64 && (argc < 2 || atoi(argv[1]) == i); type--) {
            batch b = open_batch(&WORKLOADS[i], (optgpu_type)type);
            for (int k = 2; k < (argc > 2 ? argc : 3); k++)
                measure(&b, WORKLOADS[i].name, k < argc ? atoi(argv[k]) : 0);
            optgpu_fit_destroy(b.fit);
            optgpu_context_destroy(b.ctx);
        }
    }
    return 0;
}
