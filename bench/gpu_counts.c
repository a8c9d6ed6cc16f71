/* Bounded Poisson fits on an NVIDIA GPU, beside Gpufit's constrained MLE. Usage: gpu_counts [GPUFIT_F32.so] */
#include "check.h"
#include "gpufit_peer.h"
#include "spot_work.h"

#include <math.h>

enum { SIDE = 13, COUNT = 1000000 };

static const float LOWER[SPOT_PARAMETERS] = {0, 0, 0, 0.5F, 0};
static const float UPPER[SPOT_PARAMETERS] = {INFINITY, SIDE - 1, SIDE - 1, SIDE, INFINITY};

/* Gpufit cannot share bounds among fits. */
static void *bounds_for_gpufit(spot_work *work) {
    float(*pairs)[2] = calloc((size_t)COUNT * SPOT_PARAMETERS, sizeof *pairs);
    if (!pairs)
        stop("out of memory");
    for (int at = 0; at < COUNT * SPOT_PARAMETERS; at++) {
        pairs[at][0] = LOWER[at % SPOT_PARAMETERS];
        pairs[at][1] = UPPER[at % SPOT_PARAMETERS];
    }
    void *placed = spot_work_add(work, pairs, (int64_t)sizeof *pairs * COUNT * SPOT_PARAMETERS);
    free(pairs);
    return placed;
}

static void compare(spot_work *work) {
    const void *lower = spot_work_add(work, LOWER, sizeof LOWER),
               *upper = spot_work_add(work, UPPER, sizeof UPPER);
    void *errors = spot_work_add(work, NULL, COUNT * (int64_t)sizeof LOWER);
    spot_result peer = {0};
    if (work->peer) {
        work->peer_bounds = bounds_for_gpufit(work);
        peer = spot_work_measure(work, gpufit_run);
        spot_work_print(work, "Gpufit 1e-4", peer, NULL, NULL);
    }
    for (int loose = 1; loose >= 0; loose--) {
        spot_work_plan(work, loose ? LOOSE_TOLERANCE : 0);
        check(optgpu_fit_set_int(work->fit, OPTGPU_LOSS, OPTGPU_LOSS_POISSON));
        check(optgpu_fit_set_input(work->fit, OPTGPU_IN_LOWER, lower, 0));
        check(optgpu_fit_set_input(work->fit, OPTGPU_IN_UPPER, upper, 0));
        const spot_result bare = spot_work_measure(work, spot_work_run_optgpu);
        spot_work_print(work, loose ? "optgpu 1e-4" : "optgpu default", bare, "Gpufit",
                        work->peer ? &peer : NULL);
        check(optgpu_fit_set_output(work->fit, OPTGPU_OUT_STDERR, errors));
        spot_work_print(work, "  with errors", spot_work_measure(work, spot_work_run_optgpu), "without", &bare);
    }
}

int main(int argc, char **argv) {
    /* In dim light many pixels are empty, and the background often ends on its bound. */
    static const spot_light lights[] = {{500, 10, true}, {10, 0.02, true}};
    optgpu_context *ctx = open_cuda();
    for (size_t i = 0; ctx && i < sizeof lights / sizeof *lights; i++) {
        spot_data spots;
        if (!spot_data_simulate_in(&spots, OPTGPU_F32, SIDE, COUNT, lights[i]))
            stop("out of memory");
        printf("%dx%d, fp32, %d bounded Poisson fits, height %g, background %g\n", SIDE, SIDE, COUNT,
               lights[i].height, lights[i].background);
        spot_work work;
        spot_work_open(&work, ctx, &spots, true);
        work.peer = gpufit_open(argc > 1 ? argv[1] : "");
        compare(&work);
        spot_work_close(&work);
        spot_data_release(&spots);
    }
    optgpu_context_destroy(ctx);
    return 0;
}
