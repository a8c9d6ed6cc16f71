/* A batch of spots with room for its results, which optgpu and its peers all work on. */
#ifndef BENCH_SPOT_WORK_H
#define BENCH_SPOT_WORK_H

#include "spot_data.h"

/* Gpufit's and MINPACK's tolerance in these comparisons. */
#define LOOSE_TOLERANCE 1e-4

typedef struct {
    optgpu_context *ctx;
    const spot_data *spots;
    bool on_device;
    void *x, *y, *pixels, *start;
    void *parameters, *costs;
    int32_t *states, *iterations;
    optgpu_fit *fit;
    void *peer;
    void *peer_bounds; /* a pair for each parameter of each fit */
    void *extras[4];
    int extra_count;
} spot_work;

typedef struct {
    double seconds;
    double
        mean_cost; /* chi-square or the deviance of counts, recomputed in fp64 from the returned parameters */
    double mean_iterations;
    int64_t failures;
} spot_result;

/* Says so and returns NULL if there is no such device. */
optgpu_context *open_cuda(void);

void spot_work_open(spot_work *work, optgpu_context *ctx, const spot_data *spots, bool on_device);
void spot_work_close(spot_work *work);

/* One more array where the others are, until the work is closed. `contents` may be NULL. */
void *spot_work_add(spot_work *work, const void *contents, int64_t bytes);

/* Parses the formula and makes a new plan. A tolerance of 0 keeps the default. */
void spot_work_plan(spot_work *work, double cost_tolerance);

/* These two take a spot_work. */
void spot_work_reset(void *work);
void spot_work_run_optgpu(void *work);

/* Times `run`, which leaves state 0 for a converged fit, and assesses its answers. */
spot_result spot_work_measure(spot_work *work, void (*run)(void *work));

/* `other` is a result to compare with, or NULL. */
void spot_work_print(const spot_work *work, const char *solver, spot_result result, const char *other_name,
                     const spot_result *other);

#endif
