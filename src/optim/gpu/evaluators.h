/* A GPU's evaluators for the lockstep driver. */
#ifndef OPTGPU_OPTIM_GPU_EVALUATORS_H
#define OPTGPU_OPTIM_GPU_EVALUATORS_H

#include "gpu/session.h"
#include "optim/lockstep/rows.h"

optgpu_status optgpu_open_fused_evaluator(evaluator **model, gpu_session *gpu, const fit_job *job);

/* `rows` is NULL for a formula. */
optgpu_status optgpu_open_block_evaluator(evaluator **model, optgpu_context *ctx, gpu_session *gpu,
                                          const fit_job *job, row_source *rows);

#endif
