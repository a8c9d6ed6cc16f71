/* Launches the kernels of src/linalg/kernel on matrices in device memory. */
#ifndef OPTGPU_LINALG_GPU_SWEEPS_H
#define OPTGPU_LINALG_GPU_SWEEPS_H

#include "linalg/move.h"
#include "linalg/survey.h"

void optgpu_move_on_gpu(linalg_work *work, dense to, dense from, move_options options);

/* Adds to `found`. */
void optgpu_survey_on_gpu(linalg_work *work, dense a, double scale, column_survey found);

/* Solves T X = B in place, for a triangle of at most this many rows. */
int64_t optgpu_widest_substitution(const gpu_session *gpu);
void optgpu_substitute_on_gpu(linalg_work *work, dense t, dense b);

#endif
