/* Chooses where and how a job is fitted. */
#ifndef OPTGPU_OPTIM_PATH_H
#define OPTGPU_OPTIM_PATH_H

#include "gpu/session.h"
#include "optim/job.h"

/* Whether "auto" should give it to a GPU. */
bool optgpu_fit_suits_gpu(const fit_job *job);

/* `gpu` is NULL for the CPU. */
optgpu_path optgpu_choose_path(const fit_job *job, const gpu_session *gpu);

#endif
