/* Calls a model's callback in the ways that its flags allow. */
#ifndef OPTGPU_OPTIM_CALLBACK_CALLER_H
#define OPTGPU_OPTIM_CALLBACK_CALLER_H

#include "optim/callback/reals.h"
#include "optim/job.h"

/* The same rows at several points in parameter space, laid out as in a row_block. Rows that a fit lacks are
 * not asked for, and may hold anything afterwards. */
typedef struct {
    int64_t count;
    const int64_t *fits;    /* on the host */
    const void *parameters; /* on the host; n for each */
    bool *undefined;        /* on the host; one that is set already is not evaluated */
    int64_t first_row;
    int64_t rows;
    void *values;
    void *jacobian; /* may be NULL */
    bool on_device; /* those two; only if the callback's arrays are */
} call_list;

typedef struct {
    optgpu_context *ctx;
    const fit_job *job;
    void *stream; /* NULL if the callback takes host arrays */
    int threads;
    scratch calls;
    scratch packed; /* for calls whose rows are not all of their list's */
    scratch sent;   /* what `on_gpu_inputs` holds */
    int64_t sent_count;
    scratch on_gpu_inputs; /* the parameters, then the fits */
    scratch on_gpu_packed;
    scratch on_gpu_results; /* on their way to the host */
} model_caller;

optgpu_status optgpu_caller_open(model_caller *caller, optgpu_context *ctx, const fit_job *job);
void optgpu_caller_close(model_caller *caller);

/* Once the model has asked to stop, this calls nothing and returns OPTGPU_CANCELLED. */
optgpu_status optgpu_call_model(model_caller *caller, const call_list *list);

/* How many of these rows a fit has. */
static inline int64_t rows_within(const fit_job *job, int64_t fit, int64_t first_row, int64_t rows) {
    return clamped(job_points_of(job, fit) - first_row, 0, rows);
}

#endif
