/* Takes the finite differences that the requests' probes describe. */
#ifndef OPTGPU_OPTIM_CALLBACK_DIFFERENCES_H
#define OPTGPU_OPTIM_CALLBACK_DIFFERENCES_H

#include "optim/callback/caller.h"
#include "optim/lockstep/rows.h"

typedef struct {
    scratch columns, fits, parameters, undefined, values;
} difference_scratch;

/* Fills the Jacobian of a block in host memory that has its values already, and adds to the findings. */
optgpu_status optgpu_take_differences(model_caller *caller, difference_scratch *room, const row_block *block);

void optgpu_release_differences(difference_scratch *room);

#endif
