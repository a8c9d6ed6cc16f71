/* Single passes over a matrix in host memory. */
#ifndef OPTGPU_LINALG_CPU_SWEEPS_H
#define OPTGPU_LINALG_CPU_SWEEPS_H

#include "linalg/move.h"
#include "linalg/survey.h"

void optgpu_move_on_cpu(const linalg_work *work, dense to, dense from, move_options options);

/* Adds to `found`. */
void optgpu_survey_on_cpu(dense a, double scale, column_survey found);

#endif
