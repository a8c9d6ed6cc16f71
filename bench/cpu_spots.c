/* 5x5 spot fits in fp64 on the CPU, beside cminpack's lmder1 with a hand-written Jacobian. */
#include "check.h"
#include "spot_work.h"

#include <cminpack.h>
#include <math.h>
#include <omp.h>

enum { SIDE = 5, POINTS = SIDE * SIDE, FITS_PER_THREAD = 50000, WORKSPACE = 5 * SPOT_PARAMETERS + POINTS };

typedef struct {
    const double *x, *y, *pixels;
    int32_t evaluations;
} one_spot;

static int evaluate(void *user, int m, int n, const double *p, double *residuals, double *jacobian, int rows,
                    int wanted) {
    (void)n;
    one_spot *spot = user;
    const double inverse_width = 1 / p[3];
    spot->evaluations += wanted == 1;
    for (int i = 0; i < m; i++) {
        const double u = (spot->x[i] - p[1]) * inverse_width, v = (spot->y[i] - p[2]) * inverse_width;
        const double squared = u * u + v * v, shape = exp(-0.5 * squared), slope = p[0] * shape * inverse_width;
        if (wanted == 1) {
            residuals[i] = p[0] * shape + p[4] - spot->pixels[i];
            continue;
        }
        const double row[SPOT_PARAMETERS] = {shape, slope * u, slope * v, slope * squared, 1};
        for (int j = 0; j < SPOT_PARAMETERS; j++)
            jacobian[j * rows + i] = row[j];
    }
    return 0;
}

static void run_cminpack(void *work) {
    const spot_work *batch = work;
#pragma omp parallel for schedule(dynamic, 256)
    for (int64_t i = 0; i < batch->spots->count; i++) {
        double residuals[POINTS], jacobian[POINTS * SPOT_PARAMETERS], workspace[WORKSPACE];
        int pivots[SPOT_PARAMETERS];
        one_spot spot = {batch->x, batch->y, (const double *)batch->pixels + i * POINTS, 0};
        const int info =
            lmder1(evaluate, &spot, POINTS, SPOT_PARAMETERS, (double *)batch->parameters + i * SPOT_PARAMETERS,
                   residuals, jacobian, POINTS, LOOSE_TOLERANCE, pivots, workspace, WORKSPACE);
        batch->states[i] = info < 1 || info > 4;
        batch->iterations[i] = spot.evaluations - 1;
    }
}

static void print_row(const char *solver, const spot_data *spots, spot_result result, spot_result peer) {
    printf("  %-15s %8.3f M fits/s  chi2 %10.4f  steps %5.2f  failed %-3lld %5.1f x cminpack\n", solver,
           1e-6 * (double)spots->count / result.seconds, result.mean_cost, result.mean_iterations,
           (long long)result.failures, peer.seconds / result.seconds);
}

static void compare(optgpu_context *ctx, int threads) {
    omp_set_num_threads(threads);
    spot_data spots;
    if (!spot_data_simulate(&spots, OPTGPU_F64, SIDE, (int64_t)threads * FITS_PER_THREAD))
        stop("out of memory");
    spot_work work;
    spot_work_open(&work, ctx, &spots, false);
    printf("5x5, fp64, %lld fits, %d thread%s\n", (long long)spots.count, threads, threads == 1 ? "" : "s");
    const spot_result peer = spot_work_measure(&work, run_cminpack);
    print_row("cminpack 1e-4", &spots, peer, peer);
    spot_work_plan(&work, LOOSE_TOLERANCE);
    print_row("optgpu 1e-4", &spots, spot_work_measure(&work, spot_work_run_optgpu), peer);
    spot_work_plan(&work, 0);
    print_row("optgpu default", &spots, spot_work_measure(&work, spot_work_run_optgpu), peer);
    spot_work_close(&work);
    spot_data_release(&spots);
}

int main(void) {
    optgpu_context *ctx = NULL;
    char name[OPTGPU_DEVICE_TEXT_BYTES], architecture[OPTGPU_DEVICE_TEXT_BYTES];
    check(optgpu_context_create(&ctx, "cpu"));
    check(optgpu_device_get_text("cpu", OPTGPU_DEVICE_NAME, name, sizeof name));
    check(optgpu_device_get_text("cpu", OPTGPU_DEVICE_ARCHITECTURE, architecture, sizeof architecture));
    printf("%s, %s\n", name, architecture);
    const int all_threads = omp_get_max_threads();
    compare(ctx, 1);
    if (all_threads > 1)
        compare(ctx, all_threads);
    optgpu_context_destroy(ctx);
    return 0;
}
