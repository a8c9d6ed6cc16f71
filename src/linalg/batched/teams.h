/* How a GPU's threads share the items of a batch. */
#ifndef OPTGPU_LINALG_BATCHED_TEAMS_H
#define OPTGPU_LINALG_BATCHED_TEAMS_H

#include "linalg/batched/batch.h"

/* Fewer items do not repay compiling a kernel for their shape. */
enum { FEWEST_ITEMS_TO_SPECIALISE = 32 };

typedef struct {
    item_shape shape; /* with its pitches */
    int lanes, squads, threads;
    int resident_groups;
    int item_pitch;
    bool is_shaped, is_in_registers;
} team_plan;

static inline int items_per_group(const team_plan *plan) {
    return plan->threads / (plan->lanes * plan->squads);
}

team_plan optgpu_plan_teams(const device_description *device, const matrix_batch *batch);

#endif
