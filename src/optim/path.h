/* Chooses where and how a job is fitted. */
#ifndef OPTGPU_OPTIM_PATH_H
#define OPTGPU_OPTIM_PATH_H

#include "optim/job.h"

/* Whether "auto" should give it to a GPU. */
bool optgpu_fit_suits_gpu(const fit_job *job);

#endif
