/* How the fit kernel is specialised for a job, and its source. kernel/head.h explains the fields. */
#ifndef OPTGPU_OPTIM_GPU_SHAPE_H
#define OPTGPU_OPTIM_GPU_SHAPE_H

#include "gpu/backend.h"
#include "optim/job.h"

/* A thread holds two systems, whose size grows with the square of the parameter count. */
enum { MOST_KERNEL_PARAMETERS = 64, MOST_THREADS_PER_FIT = 256 };

typedef struct {
    int weighted;
    int team;
    int group_threads;

    int point_unroll;
    int staged_points;
    int staged_pitch;
    int staged_shared_pitch;
    int staged_reals;
    int shared_inputs;
    int packed_inputs;
} kernel_shape;

/* A plan keeps the source of its latest shape. */
typedef struct {
    kernel_shape shape;
    char *text;
} fit_kernel_source;

kernel_shape optgpu_choose_shape(const fit_job *job, int64_t fits_per_launch, const device_description *device);

optgpu_status optgpu_write_kernel_source(const fit_job *job, const kernel_shape *shape,
                                         fit_kernel_source *source);

#endif
