/* How much device memory a large job may take for copies of host data and for its Jacobian. */
#ifndef OPTGPU_OPTIM_LARGE_BUDGET_H
#define OPTGPU_OPTIM_LARGE_BUDGET_H

#include "core/error.h"
#include "gpu/session.h"
#include "optim/job.h"

/* Smaller pieces would spend all their time on launches. */
enum { FEWEST_ROWS_AT_ONCE = 64 };

static inline int64_t memory_budget(const fit_job *job, const device_description *device) {
    const int64_t most = device->memory_bytes - device->memory_bytes / 4;
    return job->device_memory_limit > 0 ? smaller(job->device_memory_limit, most) : most;
}

/* The bytes of one point in the arrays that are on the host. */
static inline int64_t host_bytes_per_point(const fit_job *job) {
    const job_array *values = &job->results[OPTGPU_OUT_RESIDUALS];
    int64_t arrays = values->values && !values->on_device;
    for (int k = 0; k < job->input_count; k++)
        arrays += !job->inputs[k].on_device;
    return arrays * type_bytes(job->type);
}

/* The most points of one fit that the pipeline of small fits can take, with all its buffers in use. */
static inline int64_t most_points_in_pipeline(const fit_job *job, const device_description *device) {
    const int64_t buffer_bytes =
        smaller(memory_budget(job, device) / TRANSFER_SLOTS, device->largest_allocation) / 2;
    return host_bytes_per_point(job) > 0 ? buffer_bytes / host_bytes_per_point(job) : INT64_MAX;
}

static inline optgpu_status refuse_memory_limit(const fit_job *job, int64_t needed_bytes, const char *advice) {
    return FAIL(OPTGPU_OUT_OF_MEMORY,
                "this fit needs %" PRId64 " bytes of device memory, which is more than %s%s", needed_bytes,
                job->device_memory_limit > 0 ? "OPTGPU_DEVICE_MEMORY_LIMIT allows" : "the device has", advice);
}

#endif
