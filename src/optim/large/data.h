/* A job's inputs and tables where a GPU can read them. Device arrays stay where they are. Host arrays are
 * uploaded once if they fit, and else pass through a window at every evaluation. */
#ifndef OPTGPU_OPTIM_LARGE_DATA_H
#define OPTGPU_OPTIM_LARGE_DATA_H

#include "optim/large/work.h"
#include "optim/lockstep/evaluator.h"

typedef struct {
    large_work *work;
    int64_t window; /* the most items times rows in one fetch; 0 if nothing is streamed */
    char *copies;   /* of the host inputs, or their windows */
    char *tables;   /* an input_location for each */
    char *located;  /* what the latest fetch found, */
    char *located_on_host;
    char *surveys; /* a stretch_survey for each stretch */
} device_data;

/* The host inputs are uploaded if they take at most `most_bytes` and the device has room. Else each gets a
 * window of this many reals. No fetch may have more than `most_items`. */
optgpu_status optgpu_data_open(device_data *data, large_work *work, int64_t most_items, int64_t most_bytes,
                               int64_t window);

/* The most rows of each of `items` that one launch on stretches should take. */
int64_t optgpu_data_most_rows(const device_data *data, int64_t items);

/* Lets the next kernels find the `rows` rows from `first_row` on of the `items` requests. */
optgpu_status optgpu_data_fetch(device_data *data, const evaluation *requests, int64_t first_row,
                                stretch_arguments *arguments);

/* What an evaluator's `survey` does. */
optgpu_status optgpu_data_survey(device_data *data, int64_t first, int64_t count, fit_survey *surveys);

#endif
