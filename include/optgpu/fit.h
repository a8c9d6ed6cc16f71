/* Fitting a model to one data set or to a batch. Any array may be in host or in device memory. */
#ifndef OPTGPU_FIT_H
#define OPTGPU_FIT_H

#include "optgpu/context.h"
#include "optgpu/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A plan: set up once, run often. */
typedef struct optgpu_fit optgpu_fit;

/* `points` reals for each fit. */
typedef enum optgpu_input {
    OPTGPU_IN_OBSERVED = 0, /* required */
    OPTGPU_IN_SIGMA = 1     /* absolute standard deviations of the observations */
} optgpu_input;

typedef enum optgpu_output {
    OPTGPU_OUT_STATE = 0,      /* one int32_t for each fit: an optgpu_fit_state */
    OPTGPU_OUT_ITERATIONS = 1, /* one int32_t: the steps tried, rejected ones included */
    OPTGPU_OUT_RANK = 2,       /* one int32_t: below the parameter count if the data leave some open */
    OPTGPU_OUT_COST = 3,       /* one real: the sum of squared (model - observed) / sigma */
    OPTGPU_OUT_STDERR = 4      /* one real for each parameter; NaN where it cannot be estimated */
} optgpu_output;

typedef enum optgpu_fit_state {
    OPTGPU_STATE_CONVERGED = 0,
    OPTGPU_STATE_ITERATION_LIMIT = 1,
    OPTGPU_STATE_STALLED = 2,     /* no step lowers the cost, yet nothing shows that this is a minimum */
    OPTGPU_STATE_NOT_FINITE = 3,  /* the model or a derivative is infinite or NaN at the start */
    OPTGPU_STATE_INVALID_DATA = 4 /* a datum or start value is not finite, or a sigma is not positive */
} optgpu_fit_state;

typedef enum optgpu_method { OPTGPU_LEVENBERG_MARQUARDT = 0, OPTGPU_GAUSS_NEWTON = 1 } optgpu_method;

typedef enum optgpu_option {
    /* int: an optgpu_method. Default Levenberg-Marquardt. */
    OPTGPU_METHOD = 0,
    /* int: the most steps to try in each fit. Default 1000; 0 only assesses the start. */
    OPTGPU_MAX_ITERATIONS = 1,
    /* real: stop once a Gauss-Newton step promises at most this share of the cost.
     * Default 1e-22 in fp64, 1e-10 in fp32. */
    OPTGPU_COST_TOLERANCE = 2,
    /* real: also stop once that step changes no parameter by more than this share of it. Default 0. */
    OPTGPU_STEP_TOLERANCE = 3,
    /* int: GPU threads that share one fit, a power of two up to 256. Default 0: chosen from the sizes. */
    OPTGPU_THREADS_PER_FIT = 4,
    /* int: the most host threads to use. Default 0: OpenMP's setting. */
    OPTGPU_CPU_THREADS = 5
} optgpu_option;

/* The one-call fit of y = formula(x). `values` holds the start, then the answer.
 * `sigma` and `errors` may be NULL. */
optgpu_status optgpu_curve_fit(optgpu_context *ctx, const char *formula, const char *parameters, int64_t points,
                               const double *x, const double *y, const double *sigma, double *values,
                               double *errors);

/* `type` is that of all the plan's real arrays. The plan keeps its context and model alive. */
optgpu_status optgpu_fit_create(optgpu_fit **fit, optgpu_context *ctx, const optgpu_model *model,
                                optgpu_type type);

/* Setters borrow an array until it is bound again; NULL unbinds it. `stride` is the distance in elements
 * from one fit's values to the next one's, and 0 shares them among all fits. */
optgpu_status optgpu_fit_set_variable(optgpu_fit *fit, const char *name, const void *values, int64_t stride);
optgpu_status optgpu_fit_set_input(optgpu_fit *fit, optgpu_input which, const void *values, int64_t stride);
optgpu_status optgpu_fit_set_output(optgpu_fit *fit, optgpu_output which, void *values);

optgpu_status optgpu_fit_set_int(optgpu_fit *fit, optgpu_option key, int64_t value);
optgpu_status optgpu_fit_set_real(optgpu_fit *fit, optgpu_option key, double value);

/* `parameters` holds each fit's start, then its answer, fit after fit. Returns OPTGPU_NOT_CONVERGED if
 * any fit did not converge; optgpu_last_error_index() is then the first such fit. */
optgpu_status optgpu_fit_run(optgpu_fit *fit, int64_t fits, int64_t points, void *parameters);

/* NULL is ignored. */
void optgpu_fit_destroy(optgpu_fit *fit);

/* "converged", "iteration limit", "stalled", "not finite", "invalid data" or "unknown". */
const char *optgpu_fit_state_name(int32_t state);

#ifdef __cplusplus
}
#endif

#endif
