/* How the fits of a batch get to the teams of a kernel. */
#ifndef OPTGPU_OPTIM_GPU_SCHEDULE_H
#define OPTGPU_OPTIM_GPU_SCHEDULE_H

#include "optim/gpu/shape.h"

/* Whether the teams of a launch take their fits from a queue. */
bool optgpu_refills_teams(const kernel_shape *shape, int64_t fits, const device_description *device);

/* The turns that a subgroup's threads may idle, in all, before they take new fits. */
int64_t optgpu_patience(const fit_job *job, int team, const device_description *device);

/* Whether a kernel for plain steps, which is quicker to run and to compile, should get the fits first. */
bool optgpu_tries_plain_steps(const fit_job *job, const kernel_shape *shape, const device_description *device);

/* The full kernel for the fits that plain steps have deferred. */
kernel_shape optgpu_shape_for_deferred(const fit_job *job, int64_t deferred, const device_description *device);

#endif
