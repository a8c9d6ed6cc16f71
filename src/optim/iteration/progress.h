/* One fit between two evaluations of its model. */
#ifndef OPTGPU_OPTIM_ITERATION_PROGRESS_H
#define OPTGPU_OPTIM_ITERATION_PROGRESS_H

#include "optim/iteration/settings.h"
#include "optim/iteration/system.h"

/* A kernel is compiled for these choices. The host looks them up. */
#ifndef LOSS_OF
#define LOSS_OF(fit) ((fit)->loss)
#define IS_CONSTRAINED(fit) ((fit)->constrained)
#endif

/* A kernel for plain steps has only quick evaluations and full steps, and defers a fit that needs more. */
#ifndef ONLY_PLAIN_STEPS
#define ONLY_PLAIN_STEPS false
#endif

/* The host has faster routines for wide systems. These call one if they may, and say whether they did. */
#ifdef KERNEL_PRELUDE
#define DONE_IF_WIDE(n, call) false
#define DONE_BY_LAPACK(n, fit, call) false
#define ON_HOST(expression) false
#define MODEL_EPSILON(fit) REAL_EPSILON
#else
#include "linalg/cpu/triangles_by_columns.h"
#include "optim/lockstep/evaluator.h"
#include "optim/lockstep/shortest_step.h"
#define DONE_IF_WIDE(n, call) ((n) >= LEAST_WIDE_COLUMNS && ((call), true))
#define DONE_BY_LAPACK(n, fit, call) ((n) >= LEAST_WIDE_COLUMNS && (fit)->lapack_space && ((call), true))
#define ON_HOST(expression) (expression)
#define MODEL_EPSILON(fit) real_max((fit)->model_precision, REAL_EPSILON)
#endif

/* A pivot as short as its rounding error is trusted until no step helps. Then the best point is evaluated again
 * without that trust. */
enum { PIVOTS_TRUSTED, PIVOTS_IN_REVIEW, PIVOTS_DISTRUSTED };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by role */
typedef struct {
    /* The problem, which the caller describes before fit_begin. */
    int loss;
    real loss_scale;
    bool constrained;               /* Without it the arrays for bounds are not used. */
    ARRAY(real, lower, PARAMETERS); /* equal to `upper` for a fixed parameter */
    ARRAY(real, upper, PARAMETERS);
    ARRAY(int64_t, muted_by, 2 * PARAMETERS); /* see model/muting.h */

    /* The request: evaluate at `trial` and leave the result in `tried`, as sums or, if `careful`, as a
     * triangle of the careful program's rows with their weights multiplied by `unit`. Under a loss the
     * rows are those of loss.h, and the sum of losses takes the place of r'r. */
    ARRAY(real, trial, PARAMETERS);
    ARRAY(real, tried, EVALUATION_SIZE(PARAMETERS));
    real unit;
    real loss_floor;
    bool careful;

    /* The best point so far. */
    ARRAY(real, best, PARAMETERS);
    ARRAY(real, factor, SYSTEM_SIZE(PARAMETERS));
    real cost;
    real pull;
    real gain;                     /* what the undamped step from here promises */
    real shortening;               /* see loss.h */
    real rounding;                 /* the length by which rounding alone moves the residuals */
    int rank;                      /* which counts parameters that are held at a bound */
    int muted_count;               /* parameters that have no effect because another is held */
    bool has_idle_parameter;       /* any other column of the Jacobian is zero */
    ARRAY(bool, held, PARAMETERS); /* at a bound, and so left out of the factor */

    /* The step from `best` to `trial`. */
    ARRAY(real, scale, PARAMETERS); /* each column's greatest length so far */
    real radius;
    real damping; /* 0 for the Gauss-Newton direction */
    real step_length;
    real promised;
    bool polishing;
    bool arrives; /* on a bound */
    bool landing; /* on one that is too near for the cost to show it */

    int64_t points;
    int free_count;
    bool has_absolute_errors;
    real data_size; /* the largest weighted observation */
    real root_points;
    real largest_excuse;   /* for an error that only the estimate of rounding explains */
    bool had_fine_start;   /* see FINE_START */
    int greatest_rank;     /* of those that were beyond doubt */
    int blind_steps;       /* taken where rounding hides both the cost and the gain */
    int steps_while_exact; /* that were shortened */
    int refused_arrivals;
    real restart_cost;
    int futile_restarts;    /* since the cost last fell clearly */
    bool looked_stationary; /* at one of those */
    int short_pivots;
    bool may_polish;
    bool started;
    bool owes_error_weights; /* It must end with an evaluation at the weights that define its errors. */
    int verdict;             /* during that evaluation */
    int iterations;
    int state;

    /* Scratch. */
    ARRAY(real, lengths, PARAMETERS);
    ARRAY(real, row, PARAMETERS + 1);
    ARRAY(real, spare, SYSTEM_SIZE(PARAMETERS));
    ARRAY(bool, holding, PARAMETERS); /* `held` for the trial */
    bool has_faded_term;              /* in the trial; see fading.h */
#ifndef KERNEL_PRELUDE
    real *lapack_space; /* null where LAPACK must not be called */

    /* What an evaluator contributes. Each may be null or 0. */
    evaluator *evaluator;      /* which adds the damping */
    const real *given_lengths; /* With them `tried` holds a factor in the place of sums, */
    const real *given_step;    /* and this solves it. */
    const real *full_step;     /* the same for `factor` */
    real *svd_space;           /* With it the undamped step is the shortest. */
    real model_precision;
    real *column_errors; /* of finite differences, as shares of the columns' lengths */
    real jacobian_error; /* the greatest of those */
    real *size_at_scale; /* each parameter's magnitude where its column was longest */
    real start_cost;
    real term_rounding; /* `rounding` if every parameter's term were as large as its slope suggests */
    real value_size;    /* the length of a callback's values, if it has no observations to show it */
    bool has_measured_size;
    bool gives_residuals; /* Such a callback's slot chooses that size and the unit. */
    bool shares_steps;    /* among dependent columns */
    bool takes_any_sums;  /* that are positive definite, */
    bool has_poor_sums;   /* and sets this if they lost too many digits */
    bool swaps_systems;   /* `factor` and `tried` trade places, which spares a copy */
    bool has_new_best;    /* is only ever set here */
#endif
} fit_progress;

INLINE bool is_finite(real value) { return fabs(value) <= REAL_MAX; }

INLINE bool is_fixed(const fit_progress *fit, int j) {
    return IS_CONSTRAINED(fit) && fit->lower[j] == fit->upper[j];
}

INLINE bool is_held(const fit_progress *fit, int j) { return IS_CONSTRAINED(fit) && fit->held[j]; }

INLINE int64_t muting_bit(int k) { return k < 63 ? (int64_t)1 << k : 0; }

INLINE int full_rank(int n, const fit_progress *fit) { return IS_CONSTRAINED(fit) ? fit->free_count : n; }

INLINE bool is_reviewing(const fit_progress *fit) {
    return LOSS_OF(fit) == LOSS_SQUARES && fit->short_pivots == PIVOTS_IN_REVIEW;
}

INLINE bool is_concluding(const fit_progress *fit) {
    return LOSS_OF(fit) != LOSS_SQUARES && fit->verdict != FIT_RUNNING;
}

#endif
