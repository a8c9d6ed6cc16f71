/* Finds the parameters that take another one's effect away by being 0 or 1, as f does to b and to c in
 * f*exp(-b*x) + (1-f)*exp(-c*x). */
#ifndef OPTGPU_MODEL_MUTING_H
#define OPTGPU_MODEL_MUTING_H

#include "model/program.h"

/* Sets bit k of muted_by[2 * j + value] if parameter j's derivative is zero wherever parameter k has that
 * value. It may miss some, and knows only the first 63 as k. */
optgpu_status optgpu_find_muting(const program *p, int64_t *muted_by);

#endif
