/* Fitting a model to one data set or to a batch. Any array may be in host or in device memory. */
#ifndef OPTGPU_FIT_H
#define OPTGPU_FIT_H

#include "optgpu/amp.h"
#include "optgpu/context.h"
#include "optgpu/model.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A plan: set up once, run often. */
typedef struct optgpu_fit optgpu_fit;

/* The elements are those of each fit, with n parameters. */
typedef enum optgpu_input {
    OPTGPU_IN_OBSERVED = 1000, /* `points` reals; without them a callback's values are residuals */
    OPTGPU_IN_SIGMA = 1001,    /* `points` reals: absolute standard deviations of the observations */
    OPTGPU_IN_LOWER = 1002,    /* n reals: inclusive bounds; -infinity is none */
    OPTGPU_IN_UPPER = 1003,    /* n reals; +infinity is none */
    OPTGPU_IN_FIXED = 1004,    /* n int32_t: nonzero holds a parameter at its start */
    /* fits + 1 int64_t in all, whatever the stride. Fit i owns the elements from offsets[i] up to
     * offsets[i + 1] of each per-point array whose stride is not 0, and `points` is at least the longest fit.
     */
    OPTGPU_IN_OFFSETS = 1005
} optgpu_input;

typedef enum optgpu_output {
    OPTGPU_OUT_STATE = 0,           /* one int32_t: an optgpu_fit_state */
    OPTGPU_OUT_ITERATIONS = 1,      /* one int32_t: the steps tried, rejected ones included */
    OPTGPU_OUT_RANK = 2,            /* one int32_t: the parameters not fixed, less the directions left open */
    OPTGPU_OUT_COST = 3,            /* one real: the sum of squares or of losses, or the Poisson deviance */
    OPTGPU_OUT_STDERR = 4,          /* n reals: 0 if fixed, NaN where the parameter's state gives a reason */
    OPTGPU_OUT_COVARIANCE = 5,      /* n * n reals, with 0 and NaN in the same rows and columns */
    OPTGPU_OUT_RESIDUALS = 6,       /* `points` reals: (model - observed) / sigma */
    OPTGPU_OUT_PARAMETER_STATE = 7, /* n int32_t: each an optgpu_parameter_state */
    OPTGPU_OUT_FREEDOM = 8          /* one int64_t: the points used, less the directions that they determine */
} optgpu_output;

typedef enum optgpu_fit_state {
    OPTGPU_STATE_CONVERGED = 0,
    OPTGPU_STATE_ITERATION_LIMIT = 1,
    OPTGPU_STATE_STALLED = 2,      /* no step lowers the cost, yet nothing shows that this is a minimum */
    OPTGPU_STATE_NOT_FINITE = 3,   /* the model, a derivative or the loss is infinite or NaN at the start */
    OPTGPU_STATE_INVALID_DATA = 4, /* a bad datum, sigma, bound or start value, or too few points */
    OPTGPU_STATE_CANCELLED = 5,    /* by a callback; the parameters are the best so far */
    OPTGPU_STATE_NOT_BEGUN = 6     /* the run was cancelled before this fit */
} optgpu_fit_state;

/* Whether a parameter has a standard error, and if not, why. */
typedef enum optgpu_parameter_state {
    OPTGPU_PARAMETER_ESTIMATED = 0,
    OPTGPU_PARAMETER_FIXED = 1,        /* by OPTGPU_IN_FIXED, or by equal bounds */
    OPTGPU_PARAMETER_AT_BOUND = 2,     /* the data push it against a bound */
    OPTGPU_PARAMETER_UNDETERMINED = 3, /* other values fit equally well */
    OPTGPU_PARAMETER_NO_FREEDOM = 4,   /* no sigma is given, and no points are left to estimate one */
    OPTGPU_PARAMETER_NOT_FITTED = 5    /* the fit's state is not finite, invalid data or not begun */
} optgpu_parameter_state;

/* With r = (model - observed) / sigma, a robust loss of scale C is C^2 rho(z) at z = (r / C)^2. */
typedef enum optgpu_loss {
    OPTGPU_LOSS_SQUARES = 0, /* r^2 */
    OPTGPU_LOSS_HUBER = 1,   /* rho is z up to 1, then 2 sqrt(z) - 1 */
    OPTGPU_LOSS_CAUCHY = 2,  /* log(1 + z) */
    OPTGPU_LOSS_SOFT_L1 = 3, /* 2 (sqrt(1 + z) - 1) */
    OPTGPU_LOSS_POISSON = 4  /* the deviance of observed counts; it takes no sigma */
} optgpu_loss;

typedef enum optgpu_method { OPTGPU_LEVENBERG_MARQUARDT = 0, OPTGPU_GAUSS_NEWTON = 1 } optgpu_method;

/* How each step's linear problem is solved. Every verdict and error is checked as under auto. */
typedef enum optgpu_step_solver {
    OPTGPU_SOLVER_AUTO = 0,     /* Cholesky while J'J keeps half the digits, else QR */
    OPTGPU_SOLVER_CHOLESKY = 1, /* of J'J, for as long as that is positive definite */
    OPTGPU_SOLVER_QR = 2,       /* of J, which leaves out columns that depend on earlier ones */
    OPTGPU_SOLVER_SVD = 3       /* of that QR's triangle, which gives the shortest step whatever the rank */
} optgpu_step_solver;

typedef enum optgpu_differences {
    OPTGPU_FORWARD_DIFFERENCES = 0, /* but central to choose the steps, and for the verdict and the errors */
    OPTGPU_CENTRAL_DIFFERENCES = 1
} optgpu_differences;

/* How a GPU evaluates a model. The options, outputs and answers are the same on each path. */
typedef enum optgpu_path {
    OPTGPU_PATH_AUTO = 0,
    OPTGPU_PATH_SMALL = 1, /* One kernel runs each fit to its end. For formulas of at most 64 parameters. */
    OPTGPU_PATH_FUSED = 2, /* The whole GPU shares each evaluation, and stores no Jacobian. The same limits. */
    OPTGPU_PATH_BLOCKS = 3 /* The Jacobian is stored in blocks of rows, and reduced by matrix products. */
} optgpu_path;

typedef enum optgpu_option {
    /* int: an optgpu_method. Default Levenberg-Marquardt. */
    OPTGPU_METHOD = 2000,
    /* int: the most steps to try in each fit. Default 1000; 0 only assesses the start. */
    OPTGPU_MAX_ITERATIONS = 2001,
    /* real: stop once a Gauss-Newton step promises at most this share of the cost.
     * Default 1e-22 in fp64, 1e-10 in fp32. */
    OPTGPU_COST_TOLERANCE = 2002,
    /* real: also stop once that step changes no parameter by more than this share of it. Default 0. */
    OPTGPU_STEP_TOLERANCE = 2003,
    /* int: GPU threads that share one fit, a power of two up to 256. Default 0: chosen from the sizes. */
    OPTGPU_THREADS_PER_FIT = 2004,
    /* int: the most host threads to use. Default 0: OpenMP's setting. */
    OPTGPU_CPU_THREADS = 2005,
    /* int: an optgpu_loss. Default squares. */
    OPTGPU_LOSS = 2006,
    /* real: the size of r from which a robust loss distrusts a point. Default 1. */
    OPTGPU_ROBUST_SCALE = 2007,
    /* int: 1 leaves out each point that has a NaN in any array. Default 0: such a point is invalid data. */
    OPTGPU_SKIP_MISSING = 2008,
    /* int: an optgpu_path. Default auto: chosen from the model and the sizes. The CPU ignores it. */
    OPTGPU_PATH = 2009,
    /* int: the most bytes of device memory for copies of host data and for the Jacobian.
     * Default 0: no limit. */
    OPTGPU_DEVICE_MEMORY_LIMIT = 2010,
    /* int: OPTGPU_F16, _BF16 or _TF32, in which a GPU forms J'J on OPTGPU_PATH_BLOCKS while that does no harm.
     * Default: the plan's own type, which turns it off. */
    OPTGPU_MIXED_PRECISION = 2011,
    /* int: an optgpu_step_solver. Default auto. */
    OPTGPU_STEP_SOLVER = 2012,
    /* int: an optgpu_differences, for a callback without a Jacobian. Default forward. */
    OPTGPU_DIFFERENCES = 2013,
    /* real: the relative error in a callback's values, such as a simulation's tolerance.
     * Default 0: rounding. */
    OPTGPU_MODEL_PRECISION = 2014
} optgpu_option;

/* What a plan's latest run did. */
typedef enum optgpu_fit_statistic {
    OPTGPU_FIT_PATH = 3000,              /* the optgpu_path on a GPU; OPTGPU_PATH_AUTO on the CPU */
    OPTGPU_FIT_MIXED_EVALUATIONS = 3001, /* of all fits, whose J'J was formed in the narrow type */
    OPTGPU_FIT_OVERFLOWS = 3002,         /* in that type; each lowered the scaler's scale */
    OPTGPU_FIT_PROMOTIONS = 3003         /* the fits that gave up that type before they were nearly done */
} optgpu_fit_statistic;

/* Called on the thread that runs the plan, after each chunk of a batch and each iteration of a single or a
 * long fit. `iterations` and `cost` describe the first unfinished fit; after a chunk they are 0 and NaN.
 * A nonzero result cancels the run. The callback must not use the plan or its context. */
typedef int (*optgpu_progress_fn)(void *user, int64_t fits_done, int64_t fits, int64_t iterations, double cost);

/* The one-call fit of y = formula(x), with the texts of optgpu_model_parse. `values` holds the start, then the
 * answer. `sigma` gives the standard deviations of y, and `errors` receives those of the values; either may be
 * NULL. The status is that of optgpu_fit_run. */
optgpu_status optgpu_curve_fit(optgpu_context *ctx, const char *formula, const char *parameters, int64_t points,
                               const double *x, const double *y, const double *sigma, double *values,
                               double *errors);

/* A plan with default options and no arrays. `type`, OPTGPU_F64 or OPTGPU_F32, is that of all its real arrays.
 * The plan keeps its context and model alive. After a failure *fit is NULL. */
optgpu_status optgpu_fit_create(optgpu_fit **fit, optgpu_context *ctx, const optgpu_model *model,
                                optgpu_type type);

/* Binds the `points` reals of one of the formula's data variables. `stride` is the distance in elements from
 * one fit's values to the next one's, and 0 shares them among all fits.
 *
 * Every setter borrows its array until that is bound again; NULL unbinds it. */
optgpu_status optgpu_fit_set_variable(optgpu_fit *fit, const char *name, const void *values, int64_t stride);

/* Binds an input, with such a stride. */
optgpu_status optgpu_fit_set_input(optgpu_fit *fit, optgpu_input which, const void *values, int64_t stride);

/* Binds an array that each run fills, fit after fit without gaps. Every output is optional. */
optgpu_status optgpu_fit_set_output(optgpu_fit *fit, optgpu_output which, void *values);

/* Binds the `length` reals that the formula reads as name[i]. All fits share them. */
optgpu_status optgpu_fit_set_table(optgpu_fit *fit, const char *name, const void *values, int64_t length);

/* Later runs report to `progress`, which gets `user`. NULL removes the callback. */
optgpu_status optgpu_fit_set_progress(optgpu_fit *fit, optgpu_progress_fn progress, void *user);

/* Borrows a loss scaler for mixed precision, which runs then use and update. With NULL each run has its own. */
optgpu_status optgpu_fit_set_scaler(optgpu_fit *fit, optgpu_amp_scaler *scaler);

/* Sets an option that is marked int, for later runs. Another key, or a value out of range, is refused. */
optgpu_status optgpu_fit_set_int(optgpu_fit *fit, optgpu_option key, int64_t value);

/* The same for an option that is marked real. */
optgpu_status optgpu_fit_set_real(optgpu_fit *fit, optgpu_option key, double value);

/* Runs `fits` fits of `points` points each. `parameters` holds each fit's start, then its answer, fit after
 * fit. Returns OPTGPU_NOT_CONVERGED if any fit did not converge; all results are still written, and
 * optgpu_last_error_index() is the first such fit. Bad data in a single fit are OPTGPU_INVALID_DATA instead. */
optgpu_status optgpu_fit_run(optgpu_fit *fit, int64_t fits, int64_t points, void *parameters);

/* One fact about the plan's latest run. */
optgpu_status optgpu_fit_get_statistic(const optgpu_fit *fit, optgpu_fit_statistic key, int64_t *value);

/* Writes the model's values at the given parameters, `points` for each fit, and fits nothing. Of the plan's
 * arrays it uses the variables, the tables and the offsets. A model without parameters takes NULL for them. */
optgpu_status optgpu_fit_evaluate(optgpu_fit *fit, int64_t fits, int64_t points, const void *parameters,
                                  void *values);

/* Frees the plan, but none of the arrays that it borrowed. NULL is ignored. */
void optgpu_fit_destroy(optgpu_fit *fit);

/* An optgpu_fit_state in words: "converged", "iteration limit", "stalled", "not finite", "invalid data",
 * "cancelled", "not begun" or "unknown". */
const char *optgpu_fit_state_name(int32_t state);

/* An optgpu_parameter_state in words: "estimated", "fixed", "at a bound", "undetermined", "no degrees of
 * freedom", "not fitted" or "unknown". */
const char *optgpu_parameter_state_name(int32_t state);

#ifdef __cplusplus
}
#endif

#endif
