/* Evaluates a job's model for the lockstep driver, which runs the iteration on the host. The paths of large
 * fits differ only in their evaluator. Reals behind a void pointer have the job's type. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_EVALUATOR_H
#define OPTGPU_OPTIM_LOCKSTEP_EVALUATOR_H

#include "gpu/pool.h"
#include "optim/iteration/packing.h"
#include "optim/job.h"

/* What one pass over a fit's data finds. Missing points that are skipped do not count. */
typedef struct {
    int64_t points;
    double largest; /* the magnitude of observed / sigma */
    bool valid;
    bool has_empty_bin; /* a count below 1, under Poisson's loss */
} fit_survey;

/* All of it is in host memory. */
typedef struct {
    /* The request, which iteration/progress.h explains. */
    int64_t fit;
    const void *parameters;
    const void *lower, *upper; /* NULL without constraints; equal for a fixed parameter */
    double unit;               /* 1 unless careful */
    double point_unit;         /* what multiplies each point's weight and count */
    double loss_scale;         /* with the unit */
    double loss_floor;
    double useful_cost; /* Unless the cost is at most this, nothing else is read of the answer. */
    bool careful;
    bool may_approximate;

    /* Only for finite differences: n of each, which callback/probe.h explains. The row source reads the first
     * and adds to the second. */
    const struct probe *probes;
    struct probe_findings *findings;

    /* The answer. The driver supplies the room for the system, from `systems`. */
    void *system; /* EVALUATION_SIZE(n) reals; the cost is NaN where the model is undefined */
    /* An evaluator may turn sums into their factor, with fixed parameters isolated as in active_set.h and NaN
     * on the diagonal if that fails. It then points these at the columns' lengths and the full step, which last
     * until its next call. */
    const void *lengths, *step;
    bool is_approximate; /* only in J'J, and only if factored */
} evaluation;

enum { MOST_LISTS_IN_FLIGHT = 3 };

typedef struct evaluator evaluator;

/* It is the first member of each implementation. One that failed to open may exist, and is then closed. No call
 * has more than `most_at_once` fits. */
struct evaluator {
    int64_t most_at_once;
    double jacobian_error; /* of forward differences; unless it is 0, requests have probes */
    memory_pool *systems;  /* host memory that a device can write; NULL if any will do */

    optgpu_status (*survey)(evaluator *self, int64_t first, int64_t count, fit_survey *surveys);

    /* OPTGPU_CANCELLED means that the model asked to stop. */
    optgpu_status (*evaluate)(evaluator *self, evaluation *list, int64_t count);

    /* Unless this is NULL, `evaluate` only begins its work, and this waits for the answers to a list. They last
     * until MOST_LISTS_IN_FLIGHT more calls of `evaluate`. */
    optgpu_status (*collect)(evaluator *self, const evaluation *list);

    /* Does what triangle_add_diagonal does to one of `systems`, or returns false and changes nothing. May be
     * NULL. */
    bool (*add_diagonal)(evaluator *self, void *triangle, double multiplier, const void *diagonal);

    void (*close)(evaluator *self);
};

#endif
