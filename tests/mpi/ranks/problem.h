/* Fits whose data every rank simulates in full, so that it can compare its share with a run of its own. */
#ifndef TESTS_MPI_PROBLEM_H
#define TESTS_MPI_PROBLEM_H

#include "checks.h"

/* With 3 parameters the model is a*exp(-b*x)+c. With more it is a callback's series of cosines. */
typedef struct {
    optgpu_type type;
    int n;
    int64_t fits, points;
    unsigned empty_ranks; /* a bit for each */
    bool weighted;
    bool is_callback;
    int callback_flags;
    bool gives_residuals;
    optgpu_loss loss;
    optgpu_step_solver solver;
    double magnitude; /* of the data; 0 for 1 */
} problem_kind;

typedef struct {
    void *parameters, *costs, *errors, *covariances, *residuals;
    int32_t *states, *iterations, *ranks;
    int64_t *freedoms;
} fit_results;

typedef struct {
    problem_kind kind;
    void *x, *y, *sigma;
    int64_t first, count; /* the rows that the plan has */
    optgpu_context *ctx;
    optgpu_fit *fit;
    fit_results results;
    int64_t calls, last_call; /* If that is not 0, the callback then returns `last_result`. */
    int last_result;
} problem;

/* This rank's share, on $OPTGPU_DEVICE, or all rows on the CPU. They last until the program ends. */
problem *open_share(problem_kind kind);
problem *open_whole(problem_kind kind);

optgpu_status run_share(problem *share);

/* Runs both, checks that they and all ranks agree, and destroys their plans. */
void compare_and_close(problem *share, problem *whole, optgpu_status wanted);

#endif
