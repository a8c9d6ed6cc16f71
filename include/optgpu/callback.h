/* Models that the caller's own code evaluates. */
#ifndef OPTGPU_CALLBACK_H
#define OPTGPU_CALLBACK_H

#include "optgpu/fit.h"

#ifdef __cplusplus
extern "C" {
#endif

#define OPTGPU_MAX_CALLBACK_PARAMETERS 32768

/* What one call is asked for: the same rows of one or more fits. It lasts until that call returns. */
typedef struct optgpu_request optgpu_request;

/* Without any, calls are serial, on host arrays, for all rows of one fit, and never want a Jacobian. */
typedef enum optgpu_callback_flag {
    OPTGPU_HAS_JACOBIAN = 1,  /* Without it the library takes finite differences. */
    OPTGPU_ROW_BLOCKS = 2,    /* A call may be for some of a fit's rows. */
    OPTGPU_MANY_FITS = 4,     /* A call may be for several fits, in any order and with repeats. */
    OPTGPU_DEVICE_ARRAYS = 8, /* Its arrays are where optgpu_malloc's are. It queues its work on the stream. */
    OPTGPU_THREAD_SAFE = 16   /* Calls on host arrays may overlap, even for the same fit. */
} optgpu_callback_flag;

/* For each fit of the request in turn, `parameters` holds n reals of the plan's type, `values` receives one for
 * each row, and `jacobian`, unless it is NULL, receives the packed column-major rows x n matrix of their
 * derivatives. The values are the model's, or the residuals if the plan has nothing observed.
 *
 * Returns 0; or a positive value where the model is undefined, which rejects the step; or a negative one to
 * stop the run. It must not use the plan. */
typedef int (*optgpu_evaluate_fn)(void *user, const optgpu_request *request, const void *parameters,
                                  void *values, void *jacobian);

/* A model whose values come from `evaluate`. Every call gets `user`, which is borrowed. `flags` is a sum of
 * optgpu_callback_flag. The parameters have no names. */
optgpu_status optgpu_model_from_callback(optgpu_model **model, int64_t parameter_count,
                                         optgpu_evaluate_fn evaluate, void *user, int flags);

/* Compares the callback's Jacobian at the given parameters with central differences, within the plan's bounds
 * and offsets, and fits nothing. `worst` receives the fit, row and parameter of the worst entry, and `error`
 * how far that is off, as a share of its column's largest; either may be NULL. Returns OPTGPU_INVALID_DATA,
 * with a message that names the entry, if it is off by more than the differences can be. Otherwise it
 * returns OPTGPU_NOT_CONVERGED if they are too inexact to judge a column, which `worst` then names. */
optgpu_status optgpu_fit_check_jacobian(optgpu_fit *fit, int64_t fits, int64_t points, const void *parameters,
                                        int64_t *worst, double *error);

/* How many fits are wanted: 1 without OPTGPU_MANY_FITS. A NULL request has no fits, rows or stream. */
int64_t optgpu_request_fit_count(const optgpu_request *request);

/* The index in the batch of the request's k-th fit, or -1 if there is none. */
int64_t optgpu_request_fit(const optgpu_request *request, int64_t k);

/* All those indices, in the same kind of memory as the parameters, so that a kernel can read them. */
const int64_t *optgpu_request_fits(const optgpu_request *request);

/* The first row that is wanted, counted from 0 within each fit: 0 without OPTGPU_ROW_BLOCKS. */
int64_t optgpu_request_first_row(const optgpu_request *request);

/* How many rows are wanted from there on. Each fit of the request has them all. */
int64_t optgpu_request_row_count(const optgpu_request *request);

/* The plan's type, which the parameters, the values and the Jacobian have. */
optgpu_type optgpu_request_type(const optgpu_request *request);

/* The context's stream if the arrays are in device memory, else NULL. */
void *optgpu_request_stream(const optgpu_request *request);

#ifdef __cplusplus
}
#endif

#endif
