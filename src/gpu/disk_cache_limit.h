/* Keeps the folder of compiled kernels from growing without end. */
#ifndef OPTGPU_GPU_DISK_CACHE_LIMIT_H
#define OPTGPU_GPU_DISK_CACHE_LIMIT_H

#include "core/sizes.h"

#define DISK_CACHE_BYTES (256 * MIB)

/* Removes the oldest kernels until the rest fit. Other processes may be using the folder, or doing the same. */
void optgpu_limit_disk_cache(const char *folder);

#endif
