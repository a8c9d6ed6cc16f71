/* When the progress callback is called, and what a cancelled run leaves behind. */
#ifndef OPTGPU_OPTIM_PACING_H
#define OPTGPU_OPTIM_PACING_H

#include "optim/job.h"

/* Whether the callback hears of every iteration instead of every chunk. */
bool optgpu_reports_iterations(const fit_job *job);

/* The fits between two calls, for a device that needs `least_points` to be busy. Without a callback, all. */
int64_t optgpu_fits_per_report(const fit_job *job, int64_t least_points);

/* These do nothing without a callback, or once it has cancelled. */
void optgpu_report_chunk(const fit_job *job, job_outcome *outcome, int64_t fits_done);
void optgpu_report_iteration(const fit_job *job, job_outcome *outcome, int64_t fits_done, int64_t iterations,
                             double cost);

/* Writes the results of the fits from `first` on. */
optgpu_status optgpu_mark_not_begun(optgpu_context *ctx, const fit_job *job, int64_t first);

#endif
