/* The text of a kernel. */
#ifndef OPTGPU_OPTIM_GPU_SOURCE_H
#define OPTGPU_OPTIM_GPU_SOURCE_H

#include "optim/gpu/shape.h"

/* A plan keeps the source of its latest shape. */
typedef struct {
    kernel_shape shape;
    char *text;
} fit_kernel_source;

typedef struct {
    fit_kernel_source plain, full;
} fit_kernel_sources;

optgpu_status optgpu_write_kernel_source(const fit_job *job, const kernel_shape *shape,
                                         fit_kernel_source *source);

#endif
