/* One checked call of optgpu_fit_run, as every path receives it. */
#ifndef OPTGPU_OPTIM_JOB_H
#define OPTGPU_OPTIM_JOB_H

#include "core/sizes.h"
#include "model/program.h"
#include "optgpu/fit.h"
#include "optim/iteration/settings.h"

/* The public outputs, then the parameters. */
enum { RESULT_PARAMETERS = OPTGPU_OUT_STDERR + 1, RESULT_COUNT };

/* A caller's array. */
typedef struct {
    const char *name;
    char *values; /* NULL if it is not bound; never written if it is an input */
    int64_t element_bytes;
    int64_t elements; /* for each fit */
    int64_t stride;   /* in elements */
    bool on_device;
} job_array;

typedef struct {
    const optgpu_model *model;
    optgpu_type type;
    int64_t fits;
    int64_t points;
    bool weighted;
    int input_count;
    job_array *inputs;  /* the variables, the observations and, if weighted, sigma */
    job_array *results; /* RESULT_COUNT arrays that follow the inputs in memory */
    const program *quick;
    const program *careful; /* always takes a weight */
    fit_settings settings;
    int threads_per_fit;
    int cpu_threads;
} fit_job;

/* The fits that did not converge. */
typedef struct {
    int64_t count;
    int64_t first;
    int first_state;
} fit_failures;

static inline int job_array_count(const fit_job *job) { return job->input_count + RESULT_COUNT; }

/* The bytes from an array's first element to the end of its last. */
static inline int64_t job_array_span(const job_array *array, int64_t fits) {
    return ((fits - 1) * array->stride + array->elements) * array->element_bytes;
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
