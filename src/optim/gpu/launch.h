/* The GPU path. */
#ifndef OPTGPU_OPTIM_GPU_LAUNCH_H
#define OPTGPU_OPTIM_GPU_LAUNCH_H

#include "gpu/session.h"
#include "optim/gpu/source.h"

optgpu_status optgpu_fit_on_gpu(gpu_session *gpu, const fit_job *job, fit_kernel_sources *sources,
                                job_outcome *outcome);
optgpu_status optgpu_evaluate_on_gpu(gpu_session *gpu, const fit_job *job, fit_kernel_source *source);

#endif
