/* One checked call of optgpu_fit_run or optgpu_fit_evaluate, as every path receives it. */
#ifndef OPTGPU_OPTIM_JOB_H
#define OPTGPU_OPTIM_JOB_H

#include "core/keys.h"
#include "core/sizes.h"
#include "model/program.h"
#include "optgpu/fit.h"
#include "optim/iteration/settings.h"

/* The public outputs, then the parameters. */
enum { RESULT_PARAMETERS = OPTGPU_OUT_FREEDOM + 1, RESULT_COUNT };

/* The public inputs that are not per point, in their order. */
enum { LIMIT_LOWER, LIMIT_UPPER, LIMIT_FIXED, LIMIT_OFFSETS, LIMIT_COUNT };

enum { STATISTIC_COUNT = KEY_INDEX(OPTGPU_FIT_PROMOTIONS) + 1 };

/* A caller's array. */
typedef struct {
    const char *name;
    char *values; /* NULL if it is not bound */
    int64_t element_bytes;
    int64_t elements; /* for each fit */
    int64_t stride;   /* in elements */
    bool on_device;
    bool ragged; /* The offsets take the place of the stride. */
    bool is_read;
    bool is_written;
} job_array;

typedef struct fit_exchange fit_exchange;

typedef struct {
    const optgpu_model *model;
    optgpu_type type;
    int64_t fits;
    int64_t points;         /* of the longest fit */
    const int64_t *offsets; /* in host memory; NULL if all fits are that long */
    bool weighted;
    bool skips_missing;
    int loss;
    double loss_scale;
    optgpu_differences differences;
    double model_precision; /* at least the type's */

    /* Four parts of one list. */
    int input_count;
    job_array *inputs; /* the variables, then the observations and sigma if the job has them */
    job_array *tables;
    job_array *limits;
    job_array *results;

    const program *quick;
    const program *careful; /* always takes a weight, and so does the next */
    const program *value;
    int64_t *muted_by;
    fit_settings settings;
    int threads_per_fit;
    int cpu_threads;
    optgpu_progress_fn progress;
    void *progress_user;
    optgpu_path path;
    int64_t device_memory_limit;    /* 0 if there is none */
    optgpu_type mixed_type;         /* `type` without mixed precision */
    optgpu_amp_scaler *scaler;      /* may be NULL */
    int64_t *statistics;            /* the plan's */
    atomic_bool *model_has_stopped; /* A callback that has asked to stop is not called again. */
    fit_exchange *exchange;         /* NULL unless other processes hold more rows of each fit */
} fit_job;

/* The fits that did not converge. */
typedef struct {
    int64_t count;
    int64_t first;
    int first_state;
} fit_failures;

typedef struct {
    fit_failures failures;
    int64_t begun; /* The fits from here on have no results yet. */
    bool cancelled;
    bool stopped_by_model; /* and not by the progress callback */
} job_outcome;

static inline int job_array_count(const fit_job *job) {
    return job->input_count + job->model->table_count + LIMIT_COUNT + RESULT_COUNT;
}

static inline void job_place_arrays(fit_job *job, job_array *list) {
    job->inputs = list;
    job->tables = job->inputs + job->input_count;
    job->limits = job->tables + job->model->table_count;
    job->results = job->limits + LIMIT_COUNT;
}

static inline int64_t job_points_of(const fit_job *job, int64_t fit) {
    return job->offsets ? job->offsets[fit + 1] - job->offsets[fit] : job->points;
}

/* The points of all fits before this one. */
static inline int64_t job_points_before(const fit_job *job, int64_t fit) {
    return job->offsets ? job->offsets[fit] - job->offsets[0] : fit * job->points;
}

static inline int64_t job_mean_points(const fit_job *job) {
    return job->offsets ? larger(job_points_before(job, job->fits) / job->fits, 1) : job->points;
}

/* Where a fit's part of an array begins, or NULL if the array is not bound. */
static inline void *job_array_at(const fit_job *job, const job_array *array, int64_t fit) {
    const int64_t first = array->ragged ? job->offsets[fit] : fit * array->stride;
    return array->values ? array->values + first * array->element_bytes : NULL;
}

/* The bytes from the first fit's first element to the end of the last fit's last. */
static inline int64_t job_array_span(const fit_job *job, const job_array *array) {
    return array->element_bytes * (array->ragged ? job_points_before(job, job->fits)
                                                 : (job->fits - 1) * array->stride + array->elements);
}

static inline bool job_has_device_array(const fit_job *job) {
    bool found = false;
    for (int k = 0; k < job_array_count(job); k++)
        found |= job->inputs[k].on_device;
    return found;
}

static inline bool job_has_callback(const fit_job *job) { return job->model->evaluate != NULL; }

static inline bool job_takes_differences(const fit_job *job) {
    return job_has_callback(job) && !(job->model->flags & OPTGPU_HAS_JACOBIAN);
}

/* Without them a callback's values are the residuals. */
static inline bool job_has_observations(const fit_job *job) {
    return job->input_count > job->model->variable_count;
}

static inline bool job_is_constrained(const fit_job *job) {
    return job->limits[LIMIT_LOWER].values || job->limits[LIMIT_UPPER].values ||
           job->limits[LIMIT_FIXED].values;
}

static inline bool job_wants_errors(const fit_job *job) {
    const job_array *results = job->results;
    return results[OPTGPU_OUT_STDERR].values || results[OPTGPU_OUT_COVARIANCE].values ||
           results[OPTGPU_OUT_PARAMETER_STATE].values || results[OPTGPU_OUT_FREEDOM].values;
}

static inline void add_failures(fit_failures *total, fit_failures more) {
    if (more.count > 0 && (total->count == 0 || more.first < total->first)) {
        total->first = more.first;
        total->first_state = more.first_state;
    }
    total->count += more.count;
}

/* Bad data in a single problem change no output. */
static inline bool is_refused(const fit_job *job, const fit_failures *failures) {
    return job->fits == 1 && failures->count == 1 && failures->first_state == FIT_INVALID_DATA;
}

#endif
