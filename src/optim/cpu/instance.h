/* The host's instance of the iteration, between a job's arrays. Those that it touches are in host memory. */
#ifndef OPTGPU_OPTIM_CPU_INSTANCE_H
#define OPTGPU_OPTIM_CPU_INSTANCE_H

#include "model/machine.h"
#include "optim/iteration/results.h"
#include "optim/job.h"

#define read_start VARIANT(optgpu_read_start)
#define advance_on_host VARIANT(optgpu_advance_on_host)
#define store_results VARIANT(optgpu_store_results)

/* It has no arrays yet. */
INLINE fit_progress progress_for(const fit_job *job) {
    return (fit_progress){.loss = job->loss,
                          .loss_scale = (real)job->loss_scale,
                          .constrained = job_is_constrained(job),
                          .muted_by = job->muted_by};
}

/* Reads a fit's start and bounds, and returns whether they agree. */
bool read_start(fit_progress *fit, const fit_job *job, int64_t index);

/* fit_advance, for any n. */
void advance_on_host(int n, fit_progress *fit, const fit_settings *settings);

void store_results(fit_progress *fit, const fit_job *job, int64_t index);

#endif
