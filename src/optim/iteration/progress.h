/* One fit between two evaluations of its model. */
#ifndef OPTGPU_OPTIM_ITERATION_PROGRESS_H
#define OPTGPU_OPTIM_ITERATION_PROGRESS_H

#include "optim/iteration/settings.h"
#include "optim/iteration/system.h"

typedef struct {
    /* The request: evaluate at `trial` and leave the result in `tried`, as sums or, if `careful`, as a
     * triangle of the careful program's rows with their weights multiplied by `unit`. */
    REALS(trial, PARAMETERS);
    REALS(tried, SYSTEM_SIZE(PARAMETERS));
    real unit;
    bool careful;

    /* The best point so far. */
    REALS(best, PARAMETERS);
    REALS(factor, SYSTEM_SIZE(PARAMETERS));
    real cost;
    real gain;     /* what the undamped step from here promises */
    real rounding; /* the length by which rounding alone moves the residuals */
    int rank;
    bool has_idle_parameter; /* a column of the Jacobian is zero */

    /* The step from `best` to `trial`. */
    REALS(scale, PARAMETERS); /* each column's greatest length so far */
    real radius;
    real damping; /* 0 for the Gauss-Newton direction */
    real step_length;
    real promised;
    bool polishing;

    real data_size; /* the largest weighted observation */
    real root_points;
    real largest_excuse; /* for an error that only the estimate of rounding explains */
    int greatest_rank;   /* of those that were beyond doubt */
    int blind_steps;     /* taken where rounding hides both the cost and the gain */
    real restart_cost;
    int futile_restarts;    /* since the cost last fell clearly */
    bool looked_stationary; /* at one of those */
    bool may_polish;
    bool started;
    int iterations;
    int state;

    /* Scratch. */
    REALS(lengths, PARAMETERS);
    REALS(row, PARAMETERS + 1);
} fit_progress;

#endif
