/* Chooses where and how a job is fitted. */
#ifndef OPTGPU_OPTIM_PATH_H
#define OPTGPU_OPTIM_PATH_H

#include "gpu/session.h"
#include "optim/job.h"

/* Whether "auto" should give it to a GPU. */
bool optgpu_fit_suits_gpu(const fit_job *job);
bool optgpu_evaluation_suits_gpu(const fit_job *job);

/* Refuses a path that the job asks for and cannot take. On the CPU, where `gpu` is NULL, any but
 * OPTGPU_PATH_SMALL means the lockstep driver. */
optgpu_status optgpu_choose_path(const fit_job *job, const gpu_session *gpu, optgpu_path *path);

#endif
