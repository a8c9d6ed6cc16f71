/* One batched routine on random square matrices, as optgpu or the vendor's library computes it. */
#ifndef BENCH_BATCHED_WORK_H
#define BENCH_BATCHED_WORK_H

#include "cusolver_handle.h"

#include <stdbool.h>

typedef enum { GETRF, GETRS, POTRF, POTRS, GEQRF, ORGQR, GESVDJ } routine;
typedef enum { OURS, OURS_BY_ROWS, VENDOR } contender;

/* All the arrays are packed, and in device memory. A solve has one right side. */
typedef struct {
    matrix_work matrices; /* a: the problem; b: the input of ORGQR, or U; c: the factors */
    cusolverDnHandle_t cusolver;
    gesvdjInfo_t jacobi;
    void *right_sides, *solutions, *vectors, *v, *info, *workspace;
    void *factor_table, *solution_table, *vector_table;
    int workspace_length;

    routine timed;
    contender who;
    int n, count;
} batched_work;

batched_work open_batched_work(void);
void set_problem(batched_work *work, routine timed, optgpu_type type, int n, int count);

/* Computes the factors that the routine starts from, if any. */
void prepare_inputs(batched_work *work);

/* Puts back what the routine overwrites, and waits for that. */
void restore_inputs(void *user);

void run_routine(batched_work *work);

/* Over items from all through the batch; infinite if any item at all failed. */
double worst_residual(const batched_work *work);

static inline bool is_solve(routine timed) { return timed == GETRS || timed == POTRS; }

#endif
