/* A job's inputs and tables where a GPU can read them. Device arrays stay where they are. Host arrays are
 * uploaded once if they fit, and else pass through a window at every evaluation. */
#ifndef OPTGPU_OPTIM_GPU_DATA_H
#define OPTGPU_OPTIM_GPU_DATA_H

#include "gpu/session.h"
#include "optim/lockstep/evaluator.h"

typedef struct device_data device_data;

/* It takes at most `most_bytes` of device memory, and less if that much is not to be had. */
optgpu_status optgpu_data_open(device_data **data, gpu_session *gpu, const fit_job *job, int64_t most_bytes);

/* NULL is ignored. */
void optgpu_data_close(device_data *data);

/* The most that `count` times `rows` may be in one fetch. */
int64_t optgpu_data_window(const device_data *data);

/* Gives the device address of row `first_row` of each input, input_count of them for each request. `rows` rows
 * may be read there, or as many as the fit has, by work that is queued before the next fetch. */
optgpu_status optgpu_data_fetch(device_data *data, const evaluation *requests, int64_t count, int64_t first_row,
                                int64_t rows, int64_t *addresses);

int64_t optgpu_data_table_address(const device_data *data, int table);

/* What an evaluator's `survey` does. */
optgpu_status optgpu_data_survey(device_data *data, int64_t first, int64_t count, fit_survey *surveys);

#endif
