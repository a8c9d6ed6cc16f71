/* What the host and the fit kernel exchange. Addresses are integers, so that both see one layout. */
#ifndef OPTGPU_OPTIM_KERNEL_ARGUMENTS_H
#define OPTGPU_OPTIM_KERNEL_ARGUMENTS_H

#include "optim/iteration/settings.h"

/* A failure is recorded as fit * FAILURE_STATES + state, so the least is the first. */
enum { FAILURE_STATES = 8 };

/* The first inputs are also among the arguments, which spares each group a trip to memory. */
enum { DIRECT_INPUTS = 4 };

typedef struct {
    int count;
    int first;
} failure_tally;

typedef struct {
    int64_t address;
    int64_t stride; /* in elements */
} input_location;

typedef struct {
    int64_t fits;
    int64_t points;
    int64_t tally;  /* a failure_tally */
    int64_t inputs; /* an input_location for each input, since a formula may have any number */
    input_location direct_inputs[DIRECT_INPUTS];
    int64_t parameters;
    int64_t states; /* This and the other outputs are 0 if they are not wanted. */
    int64_t iterations;
    int64_t ranks;
    int64_t costs;
    int64_t errors;
    int64_t refuses_invalid_data;
    fit_settings settings;
} fit_arguments;

#endif
