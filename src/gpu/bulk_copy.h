/* Copies host memory that this core will not read again. */
#ifndef OPTGPU_GPU_BULK_COPY_H
#define OPTGPU_GPU_BULK_COPY_H

#include <stddef.h>

/* As memcpy, but a long copy bypasses the caches, which spares reading the target before writing it.
 * memcpy does so only for far larger pieces than one thread's share of a chunk. */
void optgpu_bulk_copy(char *to, const char *from, size_t bytes);

#endif
