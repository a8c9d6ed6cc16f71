/* A callback that evaluates a batch's formula, and notes how it is called. */
#ifndef TESTS_FORMULA_CALLBACK_H
#define TESTS_FORMULA_CALLBACK_H

#include "support/batch.h"

#include <stdatomic.h>

typedef struct formula_callback formula_callback;

struct formula_callback {
    batch b; /* with its own plan and results */
    int flags;
    optgpu_model *model;
    program code;

    /* A test may set these. `interfere` sees each fit's results, as doubles, and returns the callback's. */
    bool gives_residuals;
    double note; /* for `interfere` */
    int (*interfere)(formula_callback *self, int64_t fit, int64_t first_row, int64_t rows,
                     const double *parameters, double *values, double *jacobian);

    _Atomic int64_t calls, calls_for_many, calls_for_part, evaluated_fits;
    _Atomic int active, broken_promises; /* of the flags, the bounds and the lengths */
};

/* It has the batch's data and starts, on any context. The plan is `b.fit`. */
formula_callback *callback_open(const batch *b, optgpu_context *ctx, int flags);
void callback_close(formula_callback *self);

/* It also checks that the library kept its promises. */
optgpu_status callback_run(formula_callback *self);

#endif
