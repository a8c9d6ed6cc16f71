/* Where the evaluators that store a block of the Jacobian get a callback's. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_ROWS_H
#define OPTGPU_OPTIM_LOCKSTEP_ROWS_H

#include "optim/lockstep/evaluator.h"

/* The same rows of several fits. Rows past the end of a shorter fit may be left as they are. */
typedef struct {
    const evaluation *requests; /* A source reads their fit, parameters and probes. */
    int64_t count;
    int64_t first_row;
    int64_t rows;
    void *values;    /* the model's own: `rows` reals for each fit */
    void *jacobian;  /* theirs: a packed column-major rows x n matrix for each fit; NULL if it is not wanted */
    bool *undefined; /* on the host; set for each fit whose model says so, and never cleared */
} row_block;

typedef struct row_source row_source;

/* It is the first member of each implementation. */
struct row_source {
    bool on_device; /* Its blocks are in device memory, and are filled in the order of the session's stream. */
    bool needs_all_rows; /* A block must have all rows of its fits. */
    double jacobian_error;

    /* OPTGPU_CANCELLED means that the model asked to stop. */
    optgpu_status (*fill)(row_source *self, const row_block *block);
    void (*close)(row_source *self);
};

#endif
