/* The paths whose iteration runs on the host, over an evaluator. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_RUN_H
#define OPTGPU_OPTIM_LOCKSTEP_RUN_H

#include "gpu/session.h"
#include "optim/job.h"

/* `gpu` is NULL for the CPU. */
optgpu_status optgpu_fit_in_lockstep(optgpu_context *ctx, gpu_session *gpu, const fit_job *job,
                                     optgpu_path path, job_outcome *outcome);

#endif
