/* What a child process must not use after fork(): a driver that its parent started, and OpenMP's threads. */
#ifndef OPTGPU_GPU_FORK_H
#define OPTGPU_GPU_FORK_H

#include "gpu/backend.h"

/* From now on a forked child runs OpenMP's regions on one thread. Returns false if memory ran out. */
bool optgpu_watch_for_fork(void);

void optgpu_note_driver_started(const gpu_backend *backend);

/* Whether the driver was started before this process was forked. Even freeing something through it could then
 * harm the parent, with which the child shares its files. */
bool optgpu_driver_is_inherited(const gpu_backend *backend);

/* Refuses such a driver. */
optgpu_status optgpu_check_driver_is_own(const gpu_backend *backend);

#endif
