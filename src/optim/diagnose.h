/* Finds the value that made a fit fail, wherever its array is. A find is OPTGPU_INVALID_DATA, with a message.
 */
#ifndef OPTGPU_OPTIM_DIAGNOSE_H
#define OPTGPU_OPTIM_DIAGNOSE_H

#include "optim/job.h"

/* For a fit whose state is invalid data. */
optgpu_status optgpu_diagnose_data(optgpu_context *ctx, const fit_job *job, int64_t fit);

/* Tables may hold anything where no fit reads them, so they are only searched after a failure. */
optgpu_status optgpu_diagnose_tables(optgpu_context *ctx, const fit_job *job);

#endif
