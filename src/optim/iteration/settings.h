/* What the host tells the iteration, and what it hears back. The layout is the same in every precision. */
#ifndef OPTGPU_OPTIM_ITERATION_SETTINGS_H
#define OPTGPU_OPTIM_ITERATION_SETTINGS_H

/* The values of optgpu_fit_state, optgpu_parameter_state and optgpu_loss, whose header a kernel cannot
 * include. */
enum {
    FIT_DEFERRED = -2, /* see ONLY_PLAIN_STEPS */
    FIT_RUNNING,
    FIT_CONVERGED,
    FIT_ITERATION_LIMIT,
    FIT_STALLED,
    FIT_NOT_FINITE,
    FIT_INVALID_DATA,
    FIT_CANCELLED,
    FIT_NOT_BEGUN
};

enum {
    PARAMETER_ESTIMATED,
    PARAMETER_FIXED,
    PARAMETER_AT_BOUND,
    PARAMETER_UNDETERMINED,
    PARAMETER_NO_FREEDOM,
    PARAMETER_NOT_FITTED
};

enum { SOLVER_AUTO, SOLVER_CHOLESKY, SOLVER_QR, SOLVER_SVD };

enum { LOSS_SQUARES, LOSS_HUBER, LOSS_CAUCHY, LOSS_SOFT_L1, LOSS_POISSON };

typedef struct {
    int max_iterations; /* CANCELLED ends a fit after the evaluation that it has asked for */
    int gauss_newton;
    int step_solver;
    float cost_tolerance;
    float step_tolerance;
} fit_settings;

enum { CANCELLED = -1 };

#endif
