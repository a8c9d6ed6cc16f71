/* What the host and the kernels exchange. Addresses are integers, so that both see one layout. */
#ifndef OPTGPU_OPTIM_KERNEL_ARGUMENTS_H
#define OPTGPU_OPTIM_KERNEL_ARGUMENTS_H

#include "optim/iteration/settings.h"

/* A failure is recorded as fit * FAILURE_STATES + state, so the least is the first. */
enum { FAILURE_STATES = 8 };

/* The first inputs are also among the arguments, which spares each group a trip to memory. */
enum { DIRECT_INPUTS = 4 };

typedef struct {
    int failures;
    int first_failure;
    int taken;    /* places in the queue */
    int deferred; /* fits */
} launch_tally;

typedef struct {
    int64_t address;
    int64_t stride; /* in elements; for a ragged array, anything but 0; for a table, its length */
} input_location;

/* A real of the kernel's precision. A device without fp64 cannot even name a double. */
typedef union {
    int64_t room;
#ifdef PARAMETERS
    real value;
#else
    double f64;
    float f32;
#endif
} any_real;

/* What the host sees of a fit between two launches of a stepwise kernel. */
typedef struct {
    int state;
    int iterations;
    any_real cost;
} fit_glimpse;

/* Room for a fit_progress in either precision. */
#define SAVED_FIT_BYTES(n) (8 * (3 * ((n) + 1) * ((n) + 2) / 2 + 11 * (n) + 48))

typedef struct {
    int64_t fits;
    int64_t points;
    int64_t refills;  /* whether teams take fits from a queue, or else each has one */
    int64_t patience; /* see optgpu_patience */
    int64_t deferred; /* 0, or an int for each fit that a kernel for plain steps leaves to the full one */
    int64_t tally;    /* a launch_tally */
    int64_t inputs;   /* an input_location for each input and table, since a formula may have any number */
    input_location direct_inputs[DIRECT_INPUTS];
    input_location lower; /* These three and the next are 0 if they are not bound. */
    input_location upper;
    input_location fixed;
    int64_t offsets;
    int64_t parameters;
    int64_t states; /* This and the other outputs are 0 if they are not wanted. */
    int64_t iterations;
    int64_t ranks;
    int64_t costs;
    int64_t freedoms;
    int64_t errors;
    int64_t covariances;
    int64_t parameter_states;
    int64_t values;
    int64_t threads_per_fit_log2; /* for values */
    int64_t glimpses;             /* For a stepwise kernel: a fit_glimpse and a fit_progress for each fit, */
    int64_t saved_fits;
    int64_t resumes; /* and whether they are filled. */
    any_real loss_scale;
    int64_t refuses_invalid_data;
    fit_settings settings;
} fit_arguments;

#endif
