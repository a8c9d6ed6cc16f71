/* Batches of spectra, each a row of Gaussian peaks on a sloping background, on the GPU and on all the host's
 * cores. Usage: gpu_wide_fits [PEAKS FITS POINTS [PATH]] */
#include "fit_timing.h"
#include "random.h"

#define NOISE 0.02

typedef struct {
    int peaks;
    optgpu_model *model;
    double *x, *y, *start;
} spectra;

static optgpu_model *model_of(int peaks) {
    char *formula = NULL, *names = NULL;
    size_t formula_size = 0, names_size = 0;
    FILE *terms = open_memstream(&formula, &formula_size), *list = open_memstream(&names, &names_size);
    if (!terms || !list)
        stop("out of memory");
    fputs("c+d*x", terms);
    fputs("c,d", list);
    for (int k = 0; k < peaks; k++) {
        fprintf(terms, "+a%d*exp(-((x-m%d)/w%d)^2)", k, k, k);
        fprintf(list, ",a%d,m%d,w%d", k, k, k);
    }
    fclose(terms);
    fclose(list);
    optgpu_model *model = NULL;
    check(optgpu_model_parse(&model, formula, names));
    free(formula);
    free(names);
    return model;
}

/* Peak k lies near x = k. A start is off by up to a tenth of each size, or of the width for a position. */
static void simulate(spectra *data, const timed_fit *timed) {
    const int64_t n = timed->n, points = timed->points;
    double *truth = host_reals(timed->fits * n);
    data->x = host_reals(points);
    data->y = host_reals(timed->fits * points);
    data->start = host_reals(timed->fits * n);
    uint64_t seed = 1;
    for (int64_t i = 0; i < points; i++)
        data->x[i] = -1 + (data->peaks + 1) * (double)i / (double)(points - 1);
    for (int64_t at = 0; at < timed->fits * n; at++) {
        const int64_t j = at % n, peak = (j - 2) / 3, part = j < 2 ? 0 : (j - 2) % 3;
        const double size = (j == 1      ? 1.0 / data->peaks
                             : part == 0 ? 3
                                         : 0.25) *
                            random_between(&seed, 0.8, 1.2);
        truth[at] = part == 1 ? (double)peak + size - 0.25 : size;
        data->start[at] = truth[at] + size * random_between(&seed, -0.1, 0.1);
    }
    check(optgpu_fit_set_variable(timed->fit, "x", data->x, 0));
    check(optgpu_fit_evaluate(timed->fit, timed->fits, points, truth, data->y));
    for (int64_t i = 0; i < timed->fits * points; i++)
        data->y[i] += NOISE * random_normal(&seed);
    free(truth);
}

static void bind(const timed_fit *timed, const double *x, const double *y) {
    check(optgpu_fit_set_variable(timed->fit, "x", x, 0));
    check(optgpu_fit_set_input(timed->fit, OPTGPU_IN_OBSERVED, y, timed->points));
}

static double largest_difference(const timed_fit *cpu, const timed_fit *gpu, const double *errors) {
    double largest = 0;
    for (int64_t at = 0; at < cpu->fits * cpu->n; at++)
        largest = fmax(largest, fabs(gpu->parameters[at] - cpu->parameters[at]) / errors[at]);
    return largest;
}

static void compare(optgpu_context *gpu_context, int peaks, int64_t fits, int64_t points, int64_t path) {
    spectra data = {peaks, model_of(peaks), .x = NULL};
    timed_fit cpu = {.fits = fits, points, optgpu_model_parameter_count(data.model)}, gpu = cpu;
    gpu.ctx = gpu_context;
    check(optgpu_context_create(&cpu.ctx, "cpu"));
    check(optgpu_fit_create(&cpu.fit, cpu.ctx, data.model, OPTGPU_F64));
    check(optgpu_fit_create(&gpu.fit, gpu.ctx, data.model, OPTGPU_F64));
    check(optgpu_fit_set_int(gpu.fit, OPTGPU_PATH, path));
    simulate(&data, &cpu);
    cpu.start = gpu.start = data.start;
    cpu.parameters = host_reals(fits * cpu.n);
    gpu.parameters = host_reals(fits * cpu.n);
    bind(&cpu, data.x, data.y);
    bind(&gpu, data.x, data.y);
    const double first_call = seconds_once(restore_start, run_to_convergence, &gpu);
    const double from_host = milliseconds_of(&gpu);
    double *x = copy_to_device(gpu.ctx, data.x, points), *y = copy_to_device(gpu.ctx, data.y, fits * points);
    bind(&gpu, x, y);
    const double on_device = milliseconds_of(&gpu), on_cpu = milliseconds_of(&cpu);

    double *errors = host_reals(fits * cpu.n);
    check(optgpu_fit_set_output(cpu.fit, OPTGPU_OUT_STDERR, errors));
    seconds_once(restore_start, run_to_convergence, &cpu);
    check(optgpu_fit_get_statistic(gpu.fit, OPTGPU_FIT_PATH, &path));
    printf("%4d %7d %8d %4d %9.2f %9.2f %9.2f %6.1f %10.1e %10.1f\n", (int)cpu.n, (int)fits, (int)points,
           (int)path, on_cpu, from_host, on_device, on_cpu / on_device, largest_difference(&cpu, &gpu, errors),
           first_call);
    check(optgpu_free(gpu.ctx, x));
    check(optgpu_free(gpu.ctx, y));
    optgpu_fit_destroy(gpu.fit);
    optgpu_fit_destroy(cpu.fit);
    optgpu_context_destroy(cpu.ctx);
    optgpu_model_destroy(data.model);
    double *const arrays[] = {errors, cpu.parameters, gpu.parameters, data.x, data.y, data.start};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        free(arrays[k]);
}

int main(int count, char **arguments) {
    optgpu_context *ctx = open_gpu_or_skip("cuda");
    printf("Times are in ms, but the first call's in s. The CPU has %d threads. The difference is in standard "
           "errors.\n"
           "   n    fits   points path       CPU      host    device  ratio difference first call\n",
           omp_get_max_threads());
    if (count > 3) {
        compare(ctx, (int)strtol(arguments[1], NULL, 10), strtol(arguments[2], NULL, 10),
                strtol(arguments[3], NULL, 10), count > 4 ? strtol(arguments[4], NULL, 10) : OPTGPU_PATH_AUTO);
    } else {
        compare(ctx, 16, 10000, 500, OPTGPU_PATH_AUTO);
        compare(ctx, 100, 1, 100000, OPTGPU_PATH_AUTO);
    }
    optgpu_context_destroy(ctx);
    return 0;
}
