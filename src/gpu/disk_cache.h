/* Compiled kernels in $XDG_CACHE_HOME/optgpu. Any failure here only costs a compilation. */
#ifndef OPTGPU_GPU_DISK_CACHE_H
#define OPTGPU_GPU_DISK_CACHE_H

#include "gpu/backend.h"

/* Returns false unless an undamaged file holds exactly this key. */
bool optgpu_disk_cache_read(const char *key, kernel_binary *binary);

/* Readers see the whole file or none of it. */
void optgpu_disk_cache_write(const char *key, const kernel_binary *binary);

#endif
