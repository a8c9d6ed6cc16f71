/* A callback model as a source of rows. `gpu` is NULL if the CPU does the job. */
#ifndef OPTGPU_OPTIM_CALLBACK_SOURCE_H
#define OPTGPU_OPTIM_CALLBACK_SOURCE_H

#include "gpu/session.h"
#include "optim/lockstep/rows.h"

optgpu_status optgpu_open_callback_rows(row_source **rows, optgpu_context *ctx, gpu_session *gpu,
                                        const fit_job *job);

/* Writes the job's values or residuals. Its arrays may be anywhere. */
optgpu_status optgpu_evaluate_callback(optgpu_context *ctx, const fit_job *job);

#endif
