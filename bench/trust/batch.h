/* Seeded random fits of one model, with scales, noise and starts that vary widely. */
#ifndef BENCH_TRUST_BATCH_H
#define BENCH_TRUST_BATCH_H

#include "models.h"

#include <float.h>
#include <optgpu.h>

/* An assessment's rounding leaves out what happens inside a formula. */
#define ROUNDING_MARGIN 16

static inline double epsilon_of(optgpu_type type) {
    return type == OPTGPU_F64 ? DBL_EPSILON : (double)FLT_EPSILON;
}

/* Each array has one fit's values after another's, all of which the batch's type holds exactly. */
typedef struct {
    const random_model *model;
    optgpu_type type;
    int64_t fits;
    double *x, *y, *truth, *start, *lower, *upper; /* the bounds may be NULL */
    double *answer;
    int32_t *states, *ranks;
} random_batch;

random_batch draw_batch(const random_model *model, optgpu_type type, bool has_bounds, int64_t fits,
                        uint64_t seed);
void fit_batch(optgpu_context *ctx, random_batch *batch);
trust_problem problem_of(const random_batch *batch, int64_t fit);
void free_batch(random_batch *batch);

/* Whether optgpu's verdict of convergence on one fit is false, or passes off a plateau as having full rank. */
typedef struct {
    bool is_false, hides_plateau;
} verdict_faults;

verdict_faults judge_claim(const assessment *found, optgpu_type type, bool claims_convergence,
                           bool claims_full_rank);

#endif
