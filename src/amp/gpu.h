/* A sweep on a GPU. */
#ifndef OPTGPU_AMP_GPU_H
#define OPTGPU_AMP_GPU_H

#include "amp/sweep.h"
#include "gpu/builtin.h"

/* It depends only on the sweep's types, and on whether its goal is FIND_OVERFLOW. */
builtin_kernel optgpu_amp_kernel(const amp_sweep *sweep);

optgpu_status optgpu_amp_sweep_on_gpu(gpu_session *gpu, const amp_sweep *sweep, amp_findings *found);

#endif
