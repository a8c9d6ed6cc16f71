/* Times whole runs of a plan in fp64, each from the same start. */
#ifndef BENCH_FIT_TIMING_H
#define BENCH_FIT_TIMING_H

#include "check.h"
#include "timing.h"

typedef struct {
    optgpu_context *ctx;
    optgpu_fit *fit;
    int64_t fits, points, n;
    const double *start;
    double *parameters;
} timed_fit;

/* Ends the program, successfully, if there is no such device. */
static inline optgpu_context *open_gpu_or_skip(const char *device) {
    optgpu_context *ctx = NULL;
    if (optgpu_context_create(&ctx, device) != OPTGPU_OK) {
        printf("skipped: %s\n", optgpu_last_error());
        exit(0);
    }
    return ctx;
}

static inline double *host_reals(int64_t count) {
    double *reals = calloc((size_t)count, sizeof *reals);
    if (!reals)
        stop("out of memory");
    return reals;
}

static inline double *copy_to_device(optgpu_context *ctx, const double *reals, int64_t count) {
    void *copy = NULL;
    check(optgpu_malloc(ctx, count * (int64_t)sizeof *reals, &copy));
    check(optgpu_copy(ctx, copy, reals, count * (int64_t)sizeof *reals));
    return copy;
}

static inline void restore_start(void *user) {
    const timed_fit *timed = user;
    check(optgpu_copy(timed->ctx, timed->parameters, timed->start,
                      timed->fits * timed->n * (int64_t)sizeof(double)));
}

/* A time counts only if every fit converged. */
static inline void run_to_convergence(void *user) {
    const timed_fit *timed = user;
    if (optgpu_fit_run(timed->fit, timed->fits, timed->points, timed->parameters) != OPTGPU_OK)
        stop(optgpu_last_error());
}

static inline double milliseconds_of(timed_fit *timed) {
    return 1e3 * median_seconds(restore_start, run_to_convergence, timed);
}

#endif
