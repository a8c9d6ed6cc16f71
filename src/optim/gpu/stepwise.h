/* Runs a chunk's fits one evaluation to a launch, so that the progress callback hears of each iteration. */
#ifndef OPTGPU_OPTIM_GPU_STEPWISE_H
#define OPTGPU_OPTIM_GPU_STEPWISE_H

#include "optim/gpu/batch.h"

/* A pipeline's `launch`. It returns when the chunk's fits have ended. */
optgpu_status optgpu_launch_stepwise(void *user, const pipeline_chunk *chunk, void *device_control);

#endif
