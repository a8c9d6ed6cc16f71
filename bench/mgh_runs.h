/* Gives a problem of mgh_problems.h to optgpu or to cminpack, and judges both answers alike. */
#ifndef BENCH_MGH_RUNS_H
#define BENCH_MGH_RUNS_H

#include "mgh_problems.h"

#include <optgpu.h>
#include <stdbool.h>

enum { MGH_STARTS = 3 };

typedef struct {
    double cost;
    int calls; /* for values, with or without a Jacobian */
    bool claims_success;
    bool is_reached; /* The cost is a published minimum's, or lower. */
    bool is_false;   /* It claims success where a gradient remains, or from where lmder still descends. */
} mgh_result;

typedef struct {
    int runs, solved, reached, false_successes;
} mgh_tally;

/* `start` is 0 for x0, 1 for 10 x0 and 2 for 100 x0. */
mgh_result mgh_run_optgpu(optgpu_context *ctx, const mgh_problem *problem, int start, bool has_jacobian);
mgh_result mgh_run_cminpack(const mgh_problem *problem, int start, bool has_jacobian);

void mgh_count(mgh_tally *tally, mgh_result result);

#endif
