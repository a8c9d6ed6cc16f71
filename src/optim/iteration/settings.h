/* What the host tells the iteration, and what it hears back. The layout is the same in every precision. */
#ifndef OPTGPU_OPTIM_ITERATION_SETTINGS_H
#define OPTGPU_OPTIM_ITERATION_SETTINGS_H

/* The values of optgpu_fit_state, whose header a kernel cannot include. */
enum {
    FIT_RUNNING = -1,
    FIT_CONVERGED = 0,
    FIT_ITERATION_LIMIT = 1,
    FIT_STALLED = 2,
    FIT_NOT_FINITE = 3,
    FIT_INVALID_DATA = 4
};

typedef struct {
    int max_iterations;
    int gauss_newton;
    float cost_tolerance;
    float step_tolerance;
} fit_settings;

#endif
