#include "spot_work.h"

#include "check.h"
#include "timing.h"

#include <math.h>

static int64_t parameter_bytes(const spot_data *spots) {
    return spots->count * SPOT_PARAMETERS * spots->element_bytes;
}

static void *allocate_on_host(int64_t bytes) {
    void *memory = calloc((size_t)bytes, 1);
    if (!memory)
        stop("out of memory");
    return memory;
}

static void *place(const spot_work *work, const void *contents, int64_t bytes) {
    void *memory = NULL;
    if (work->on_device)
        check(optgpu_malloc(work->ctx, bytes, &memory));
    else
        memory = allocate_on_host(bytes);
    if (contents)
        check(optgpu_copy(work->ctx, memory, contents, bytes));
    return memory;
}

optgpu_context *open_cuda(void) {
    optgpu_context *ctx = NULL;
    if (optgpu_context_create(&ctx, "cuda") != OPTGPU_OK)
        printf("The GPU benchmark did not run: %s\n", optgpu_last_error());
    return ctx;
}

void spot_work_open(spot_work *work, optgpu_context *ctx, const spot_data *spots, bool on_device) {
    const int64_t image_bytes = spots->points * spots->element_bytes;
    *work = (spot_work){.ctx = ctx, .spots = spots, .on_device = on_device};
    work->x = place(work, spots->x, image_bytes);
    work->y = place(work, spots->y, image_bytes);
    work->pixels = place(work, spots->pixels, spots->count * image_bytes);
    work->start = place(work, spots->start, parameter_bytes(spots));
    work->parameters = place(work, NULL, parameter_bytes(spots));
    work->costs = place(work, NULL, spots->count * spots->element_bytes);
    work->states = place(work, NULL, spots->count * (int64_t)sizeof *work->states);
    work->iterations = place(work, NULL, spots->count * (int64_t)sizeof *work->iterations);
}

void *spot_work_add(spot_work *work, const void *contents, int64_t bytes) {
    return work->extras[work->extra_count++] = place(work, contents, bytes);
}

static void release(const spot_work *work, void *array) {
    if (work->on_device)
        check(optgpu_free(work->ctx, array));
    else
        free(array);
}

void spot_work_close(spot_work *work) {
    void *arrays[] = {work->x,          work->y,     work->pixels, work->start,
                      work->parameters, work->costs, work->states, work->iterations};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        release(work, arrays[i]);
    for (int i = 0; i < work->extra_count; i++)
        release(work, work->extras[i]);
    optgpu_fit_destroy(work->fit);
}

void spot_work_plan(spot_work *work, double cost_tolerance) {
    optgpu_model *model = NULL;
    optgpu_fit_destroy(work->fit);
    check(optgpu_model_parse(&model, SPOT_FORMULA, SPOT_PARAMETER_NAMES));
    check(optgpu_fit_create(&work->fit, work->ctx, model, work->spots->type));
    optgpu_model_destroy(model);
    check(optgpu_fit_set_variable(work->fit, "x", work->x, 0));
    check(optgpu_fit_set_variable(work->fit, "y", work->y, 0));
    check(optgpu_fit_set_input(work->fit, OPTGPU_IN_OBSERVED, work->pixels, work->spots->points));
    check(optgpu_fit_set_output(work->fit, OPTGPU_OUT_COST, work->costs));
    check(optgpu_fit_set_output(work->fit, OPTGPU_OUT_STATE, work->states));
    check(optgpu_fit_set_output(work->fit, OPTGPU_OUT_ITERATIONS, work->iterations));
    if (cost_tolerance > 0)
        check(optgpu_fit_set_real(work->fit, OPTGPU_COST_TOLERANCE, cost_tolerance));
}

void spot_work_reset(void *work) {
    const spot_work *batch = work;
    check(optgpu_copy(batch->ctx, batch->parameters, batch->start, parameter_bytes(batch->spots)));
    check(optgpu_synchronize(batch->ctx));
}

void spot_work_run_optgpu(void *work) {
    const spot_work *batch = work;
    check(optgpu_fit_run(batch->fit, batch->spots->count, batch->spots->points, batch->parameters));
}

static double cost_of(const spot_data *spots, const void *parameters, int64_t index) {
    double p[SPOT_PARAMETERS], cost = 0;
    for (int j = 0; j < SPOT_PARAMETERS; j++)
        p[j] = real_at(spots->type, parameters, index * SPOT_PARAMETERS + j);
    for (int64_t i = 0; i < spots->points; i++) {
        const double dx = real_at(spots->type, spots->x, i) - p[1],
                     dy = real_at(spots->type, spots->y, i) - p[2];
        const double model = p[0] * exp(-(dx * dx + dy * dy) / (2 * p[3] * p[3])) + p[4];
        const double pixel = real_at(spots->type, spots->pixels, index * spots->points + i);
        cost += spots->light.counts ? 2 * (model - pixel + (pixel > 0 ? pixel * log(pixel / model) : 0))
                                    : pow(model - pixel, 2);
    }
    return cost;
}

static void *fetch(const spot_work *work, const void *array, int64_t bytes) {
    void *copy = allocate_on_host(bytes);
    check(optgpu_copy(work->ctx, copy, array, bytes));
    return copy;
}

spot_result spot_work_measure(spot_work *work, void (*run)(void *work)) {
    const spot_data *spots = work->spots;
    const double seconds = median_seconds(spot_work_reset, run, work);
    void *parameters = fetch(work, work->parameters, parameter_bytes(spots));
    int32_t *states = fetch(work, work->states, spots->count * (int64_t)sizeof *states);
    int32_t *iterations = fetch(work, work->iterations, spots->count * (int64_t)sizeof *iterations);
    double cost = 0;
    int64_t steps = 0, failures = 0;
#pragma omp parallel for reduction(+ : cost, steps, failures)
    for (int64_t i = 0; i < spots->count; i++) {
        cost += cost_of(spots, parameters, i);
        steps += iterations[i];
        failures += states[i] != 0;
    }
    free(parameters);
    free(states);
    free(iterations);
    return (spot_result){seconds, cost / (double)spots->count, (double)steps / (double)spots->count, failures};
}

void spot_work_print(const spot_work *work, const char *solver, spot_result result, const char *other_name,
                     const spot_result *other) {
    printf("  %-6s %-24s %9.3f ms %9.2f M fits/s  cost %12.4f  steps %4.2f  failed %-3lld",
           work->on_device ? "device" : "host", solver, 1e3 * result.seconds,
           1e-6 * (double)work->spots->count / result.seconds, result.mean_cost, result.mean_iterations,
           (long long)result.failures);
    if (other)
        printf(" %6.2f x %s, cost %+.1e", other->seconds / result.seconds, other_name,
               result.mean_cost / other->mean_cost - 1);
    printf("\n");
}
