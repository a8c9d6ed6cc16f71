/* One fit of NIST's Gauss1 formula to up to 10^8 points. With a folder as its argument it leaves the largest
 * data and their answer there, for optimistix_long_fit.py. */
#include "fit_timing.h"
#include "gauss1.h"
#include "random.h"

enum { PARAMETERS = 8, FEWEST_POINTS = 1000000, MOST_POINTS = 100000000, LIMIT_SHARE = 8 };

static void simulate(timed_fit *timed, double *x, double *y) {
    const int64_t points = timed->points;
#pragma omp parallel for
    for (int64_t i = 0; i < points; i++)
        x[i] = 1 + 249 * (double)i / (double)(points - 1);
    check(optgpu_fit_set_variable(timed->fit, "x", x, 0));
    check(optgpu_fit_evaluate(timed->fit, 1, points, TRUTH, y));
#pragma omp parallel for
    for (int64_t i = 0; i < points; i++)
        y[i] += NOISE * random_normal(&(uint64_t){(uint64_t)i});
}

static double time_on(timed_fit *timed, const double *x, const double *y, int64_t memory_limit) {
    check(optgpu_fit_set_variable(timed->fit, "x", x, 0));
    check(optgpu_fit_set_input(timed->fit, OPTGPU_IN_OBSERVED, y, 0));
    check(optgpu_fit_set_int(timed->fit, OPTGPU_DEVICE_MEMORY_LIMIT, memory_limit));
    return milliseconds_of(timed);
}

static void save(const char *folder, const char *name, const double *reals, int64_t count) {
    char *path = NULL;
    FILE *file = asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : fopen(path, "wb");
    if (!file || fwrite(reals, sizeof *reals, (size_t)count, file) != (size_t)count || fclose(file) != 0)
        stop("the folder cannot be written");
    free(path);
}

static void measure(timed_fit *timed, const int32_t *iterations, const char *folder) {
    double *x = host_reals(timed->points), *y = host_reals(timed->points), streamed[PARAMETERS];
    simulate(timed, x, y);
    const double from_host = time_on(timed, x, y, 0);
    const double limited = time_on(timed, x, y, 2 * timed->points * (int64_t)sizeof *x / LIMIT_SHARE);
    check(optgpu_copy(timed->ctx, streamed, timed->parameters, sizeof streamed));
    double *device_x = copy_to_device(timed->ctx, x, timed->points),
           *device_y = copy_to_device(timed->ctx, y, timed->points);
    const double on_device = time_on(timed, device_x, device_y, 0);
    double difference = 0;
    for (int j = 0; j < PARAMETERS; j++)
        difference = fmax(difference, fabs(streamed[j] / timed->parameters[j] - 1));
    printf("%9.0e %5d %9.3f %9.2f %9.2f %10.1e\n", (double)timed->points, *iterations, on_device, from_host,
           limited, difference);
    if (folder) {
        save(folder, "x", x, timed->points);
        save(folder, "y", y, timed->points);
        save(folder, "start", START, PARAMETERS);
        save(folder, "answer", timed->parameters, PARAMETERS);
        save(folder, "milliseconds", &on_device, 1);
    }
    check(optgpu_free(timed->ctx, device_x));
    check(optgpu_free(timed->ctx, device_y));
    free(x);
    free(y);
}

int main(int count, char **arguments) {
    double parameters[PARAMETERS];
    int32_t iterations = 0;
    timed_fit timed = {open_gpu_or_skip("cuda"), .fits = 1, .n = PARAMETERS, START, parameters};
    optgpu_model *model = NULL;
    check(optgpu_model_parse(&model, FORMULA, "b1,b2,b3,b4,b5,b6,b7,b8"));
    check(optgpu_fit_create(&timed.fit, timed.ctx, model, OPTGPU_F64));
    check(optgpu_fit_set_output(timed.fit, OPTGPU_OUT_ITERATIONS, &iterations));
    printf("Times are in ms. The limit is 1/%d of the data, and its answer is compared with the first.\n"
           "   points steps    device      host   limited difference\n",
           LIMIT_SHARE);
    for (timed.points = FEWEST_POINTS; timed.points <= MOST_POINTS; timed.points *= 10)
        measure(&timed, &iterations, count > 1 && timed.points == MOST_POINTS ? arguments[1] : NULL);
    optgpu_fit_destroy(timed.fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(timed.ctx);
    return 0;
}
