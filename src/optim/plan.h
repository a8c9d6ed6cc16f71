/* A plan: what the setters have bound, and what earlier runs prepared. */
#ifndef OPTGPU_OPTIM_PLAN_H
#define OPTGPU_OPTIM_PLAN_H

#include "optim/gpu/launch.h"
#include "optim/job.h"

#include <float.h>
#include <omp.h>

enum { INPUT_COUNT = KEY_INDEX(OPTGPU_IN_OFFSETS) + 1 };

typedef struct {
    const void *values;
    int64_t stride;
} input_binding;

typedef struct {
    const void *values;
    int64_t length;
} table_binding;

/* What messages call the arrays that optgpu_curve_fit has other names for. */
typedef struct {
    const char *observed, *parameters, *errors;
} array_names;

struct optgpu_fit {
    optgpu_context *ctx;
    optgpu_model *model;
    optgpu_type type;
    input_binding *inputs; /* the variables, then one for each optgpu_input */
    table_binding *tables;
    int *name_order, *table_order; /* of a formula's names and table_names */
    void *outputs[RESULT_PARAMETERS];
    array_names names;
    fit_settings settings;
    int threads_per_fit;
    int cpu_threads;
    int loss;
    double loss_scale;
    int skips_missing;
    int differences;
    double model_precision;
    optgpu_progress_fn progress;
    void *progress_user;
    int path;
    int64_t device_memory_limit;
    optgpu_type mixed_type;
    optgpu_amp_scaler *scaler;
    fit_exchange *exchange; /* only during a run that other processes share */
    int64_t statistics[STATISTIC_COUNT];
    atomic_bool model_has_stopped;

    program quick[2]; /* without and with weights; each is built when it is first needed */
    program careful;
    program value;
    int64_t *muted_by;
    fit_kernel_sources fit_kernels;
    fit_kernel_source values_kernel;
    job_array *arrays; /* room for a job's */
    int64_t *offsets;  /* a copy of the latest job's, if they were on a device */
};

static inline int threads_of(const optgpu_fit *fit) {
    return fit->cpu_threads > 0 ? fit->cpu_threads : omp_get_max_threads();
}

static inline bool is_outside_fp32(double size) {
    return size > (double)FLT_MAX || (size > 0 && size < (double)FLT_MIN);
}

#endif
