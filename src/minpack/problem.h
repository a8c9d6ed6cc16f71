/* One call of lmder1 or lmdif1. */
#ifndef OPTGPU_MINPACK_PROBLEM_H
#define OPTGPU_MINPACK_PROBLEM_H

#include "optgpu/callback.h"
#include "optgpu/minpack.h"

#include <stdbool.h>
#include <string.h>

enum { INFO_IMPROPER = 0, INFO_COST = 1, INFO_STEP = 2, INFO_CALL_LIMIT = 5, INFO_STALLED = 6 };
enum { IFLAG_VALUES = 1, IFLAG_DERIVATIVES = 2 };

typedef struct {
    optgpu_lmder_fn with_jacobian; /* Exactly one of these is set. */
    optgpu_lmdif_fn without_jacobian;
    void *user;
    int m, n;
    double tol;
    double *fjac;
    int ldfjac;

    /* The best point so far, since a stop allows no further call. The first two are the caller's x and fvec. */
    double *x, *fvec, *jacobian;
    double cost;
    bool has_best;

    int64_t calls_left; /* for values */
    int stop;           /* fcn's negative iflag, or 0 */

    /* Parts of the caller's work array: n reals each, and m for `values`. */
    double *start, *answer, *probe;
    double *rest;     /* where the best point was when it last moved by more than tol */
    double *argument; /* Fortran lets fcn write to its x. */
    double *values;
} minpack_problem;

static inline void copy_doubles(int64_t count, double *to, const double *from) {
    memcpy(to, from, (size_t)count * sizeof *to);
}

static inline bool are_identical(int64_t count, const double *a, const double *b) {
    return memcmp((const char *)a, (const char *)b, (size_t)count * sizeof *a) == 0;
}

/* An optgpu_evaluate_fn whose `user` is the problem. */
int optgpu_minpack_evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                            void *jacobian);

/* Makes x the best point. Returns false if fcn stops the run. */
bool optgpu_minpack_move_to(minpack_problem *problem, const double *x);

/* Returns info, with the results in x, fvec and jacobian. */
int optgpu_minpack_solve(minpack_problem *problem);

#endif
