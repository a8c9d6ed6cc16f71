/* Puts the outcome of a run into words. */
#ifndef OPTGPU_OPTIM_REPORT_H
#define OPTGPU_OPTIM_REPORT_H

#include "optim/job.h"

/* The run's status, with a message about its first failure if it had one. */
optgpu_status optgpu_report_outcome(optgpu_context *ctx, const fit_job *job, const job_outcome *outcome);

#endif
