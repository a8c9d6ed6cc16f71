/* Fits a million simulated 5x5 spots on the best device. Usage: spots [COUNT] */
#include "check.h"
#include "spot_data.h"

#include <math.h>
#include <omp.h>
#include <string.h>

static double timed_run(optgpu_fit *fit, const spot_data *spots, void *parameters) {
    memcpy(parameters, spots->start, (size_t)(spots->count * SPOT_PARAMETERS * spots->element_bytes));
    const double begin = omp_get_wtime();
    check(optgpu_fit_run(fit, spots->count, spots->points, parameters));
    return omp_get_wtime() - begin;
}

static void print_accuracy(const optgpu_model *model, const spot_data *spots, const float *fitted,
                           const float *errors, const int32_t *states) {
    double squared_error[SPOT_PARAMETERS] = {0}, variance[SPOT_PARAMETERS] = {0};
    int64_t converged = 0;
    for (int64_t i = 0; i < spots->count; i++) {
        if (states[i] != OPTGPU_STATE_CONVERGED)
            continue;
        converged++;
        for (int64_t j = 0, at = i * SPOT_PARAMETERS; j < SPOT_PARAMETERS; j++, at++) {
            squared_error[j] += pow((double)fitted[at] - real_at(spots->type, spots->truth, at), 2);
            variance[j] += pow((double)errors[at], 2);
        }
    }
    printf("converged: %lld of %lld\n\n", (long long)converged, (long long)spots->count);
    printf("parameter  RMS error against the truth  RMS standard error\n");
    for (int j = 0; j < SPOT_PARAMETERS; j++)
        printf("%-9s  %27.4f  %18.4f\n", optgpu_model_parameter_name(model, j),
               sqrt(squared_error[j] / (double)converged), sqrt(variance[j] / (double)converged));
}

int main(int argc, char **argv) {
    const int64_t count = argc > 1 ? strtoll(argv[1], NULL, 10) : 1000000;
    if (count < 1)
        stop("usage: spots [COUNT], with a count of at least 1");
    spot_data spots;
    float *fitted = calloc((size_t)count, SPOT_PARAMETERS * sizeof *fitted);
    float *errors = calloc((size_t)count, SPOT_PARAMETERS * sizeof *errors);
    int32_t *states = calloc((size_t)count, sizeof *states);
    if (!fitted || !errors || !states || !spot_data_simulate(&spots, OPTGPU_F32, 5, count))
        stop("out of memory");

    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    check(optgpu_context_create(&ctx, NULL));
    check(optgpu_model_parse(&model, SPOT_FORMULA, SPOT_PARAMETER_NAMES));
    check(optgpu_fit_create(&fit, ctx, model, OPTGPU_F32));
    check(optgpu_fit_set_variable(fit, "x", spots.x, 0));
    check(optgpu_fit_set_variable(fit, "y", spots.y, 0));
    check(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, spots.pixels, spots.points));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    check(optgpu_fit_set_output(fit, OPTGPU_OUT_STATE, states));
    const double first_seconds = timed_run(fit, &spots, fitted);
    const double seconds = timed_run(fit, &spots, fitted);

    const char *device = optgpu_context_device(ctx);
    char name[OPTGPU_DEVICE_TEXT_BYTES];
    check(optgpu_device_get_text(device, OPTGPU_DEVICE_NAME, name, sizeof name));
    printf("model: %s on 5x5 pixels, fp32\ndevice: %s (%s)\n", SPOT_FORMULA, device, name);
    printf("speed: %.0f fits per second from host arrays (the first call took %.2f s)\n",
           (double)count / seconds, first_seconds);
    print_accuracy(model, &spots, fitted, errors, states);

    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
    spot_data_release(&spots);
    free(fitted);
    free(errors);
    free(states);
    return 0;
}
