/* How a kernel is specialised for a job. kernel/head.h explains the fields. */
#ifndef OPTGPU_OPTIM_GPU_SHAPE_H
#define OPTGPU_OPTIM_GPU_SHAPE_H

#include "gpu/backend.h"
#include "optim/job.h"

/* A thread holds several systems, whose size grows with the square of the parameter count. */
enum { MOST_KERNEL_PARAMETERS = 64, MOST_THREADS_PER_FIT = 256 };

typedef struct {
    int inputs;
    int ragged;
    int group_threads;

    int team; /* 0 for the kernel that only writes values, which has none of the following */
    int loss;
    int constrained;
    int skips_missing;
    int wants_errors;
    int stepwise;
    int point_unroll;
    int staged_points;
    int staged_pitch;
    int staged_shared_pitch;
    int staged_reals;
    int shared_inputs;
    int packed_inputs;
} kernel_shape;

kernel_shape optgpu_choose_shape(const fit_job *job, int64_t fits_per_launch, const device_description *device);
kernel_shape optgpu_values_shape(const fit_job *job, const device_description *device);

#endif
