/* Lets host code work on a job that has device arrays. */
#ifndef OPTGPU_OPTIM_MIRROR_H
#define OPTGPU_OPTIM_MIRROR_H

#include "optim/job.h"

typedef optgpu_status mirrored_task(void *user, const fit_job *job, job_outcome *outcome);

/* Runs the task on a job whose limits and results, and if `with_data` its inputs and tables, are in host
 * memory. Copies of results go back to the device afterwards. */
optgpu_status optgpu_work_on_mirror(optgpu_context *ctx, const fit_job *job, bool with_data,
                                    mirrored_task *task, void *user, job_outcome *outcome);

#endif
