/* Finds the parameters that take another one's effect away by being zero, as a does to b in a*exp(-b*x). */
#ifndef OPTGPU_MODEL_MUTING_H
#define OPTGPU_MODEL_MUTING_H

#include "model/program.h"

/* For each parameter, sets bit k if its derivative is zero wherever parameter k is. It may miss some, and knows
 * only the first 63. */
optgpu_status optgpu_find_muting(const program *p, int64_t *muted_by);

#endif
