/* Divides one allocation among arrays. A layout runs once without memory to measure it, then again with it. */
#ifndef OPTGPU_OPTIM_CPU_WORKSPACE_H
#define OPTGPU_OPTIM_CPU_WORKSPACE_H

#include "core/sizes.h"
#include "model/machine.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *memory;
    int64_t bytes;
} workspace;

/* Arrays are aligned for vectors, so no two threads' workspaces share a cache line. */
#define CARVE(space, array, count) ((array) = carve(space, (int64_t)(count) * (int64_t)sizeof *(array)))

INLINE void *carve(workspace *space, int64_t bytes) {
    char *array = space->memory ? space->memory + space->bytes : NULL;
    space->bytes += round_up(bytes, VECTOR_BYTES);
    return array;
}

/* Comes between the two runs. The caller frees `memory`. */
INLINE bool allocate_measured(workspace *space) {
    *space = (workspace){aligned_alloc(VECTOR_BYTES, (size_t)space->bytes), 0};
    return space->memory != NULL;
}

/* calloc for a type that is aligned for vectors. */
INLINE void *allocate_cleared(size_t bytes) {
    void *memory = aligned_alloc(VECTOR_BYTES, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

#endif
