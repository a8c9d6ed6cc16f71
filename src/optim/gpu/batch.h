/* A job as a pipeline of chunks, and each chunk's kernel arguments. */
#ifndef OPTGPU_OPTIM_GPU_BATCH_H
#define OPTGPU_OPTIM_GPU_BATCH_H

#include "gpu/pipeline.h"
#include "optim/gpu/shape.h"
#include "optim/kernel/arguments.h"

typedef struct {
    launch_tally tally;
    input_location inputs[];
} control_block;

/* A pipeline's `user`. */
typedef struct {
    pipeline chunks;
    const fit_job *job;
    job_outcome *outcome;
    void *kernel;
    kernel_shape shape;
    void *deferred;         /* on the device: the fits that plain steps do not finish, */
    int64_t deferred_count; /* and their number, once those have been taken */
} gpu_batch;

/* Describes the pipeline, all but its `launch` and `collect`. The caller frees its arrays. */
optgpu_status optgpu_batch_open(gpu_batch *batch, gpu_session *gpu, const fit_job *job, job_outcome *outcome);

fit_arguments optgpu_chunk_arguments(const pipeline_chunk *chunk, void *device_control);

/* With `refills` in the arguments, only enough groups start to fill the device. */
optgpu_status optgpu_launch_on_chunk(const pipeline_chunk *chunk, fit_arguments *arguments);

#endif
