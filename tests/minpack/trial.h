/* One call of lmder1 or lmdif1, optgpu's or cminpack's, that checks what MINPACK promises around it. */
#ifndef TESTS_MINPACK_TRIAL_H
#define TESTS_MINPACK_TRIAL_H

#include "support/harness.h"

#define USUAL_TOL 1.49e-8

typedef enum { LMDER1, LMDIF1, DRIVER_COUNT } driver;

/* `jacobian` is NULL, or packed and column-major. */
typedef void (*functions)(const void *data, const double *x, double *values, double *jacobian);

typedef struct {
    functions evaluate;
    const void *data;
    int m, n;
    const double *start;
    double tol;
    int stops_at; /* the call, counted from 1, that returns STOP */
} task;

enum { STOP = -7 };

typedef struct {
    int info;
    double *x, cost;
    int calls[3]; /* by iflag; the first is the total */
} outcome;

outcome solve_with_optgpu(driver which, task work);
outcome solve_with_cminpack(driver which, task work);

static inline bool claims_success(outcome result) { return result.info >= 1 && result.info <= 4; }

#endif
