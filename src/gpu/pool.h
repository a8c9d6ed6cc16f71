/* Keeps freed blocks for reuse, because a driver's allocations are slow and stop the whole device. */
#ifndef OPTGPU_GPU_POOL_H
#define OPTGPU_GPU_POOL_H

#include "gpu/backend.h"

typedef struct pool_block pool_block;

/* A zeroed pool gives host memory, and keeps none idle until `most_idle_bytes` is set. */
typedef struct {
    const gpu_backend *backend;
    void *device;
    /* That of gpu/fork.h. liboptgpu_mpi.so has its own copy of the pool's code, and cannot link to it. */
    bool (*is_inherited)(const gpu_backend *backend);
    memory_kind kind;
    int64_t largest_block; /* on the device */
    int64_t most_idle_bytes;

    void *in_use; /* a search tree by address */
    pool_block *idle;
    int64_t bytes_in_use;
    int64_t idle_bytes;
    int64_t peak_bytes;
    int64_t allocations;
    int64_t reuses;
} memory_pool;

optgpu_status optgpu_pool_take(memory_pool *pool, int64_t bytes, void **memory);

/* Returns false if the pool did not hand out this address. */
bool optgpu_pool_give_back(memory_pool *pool, void *memory);

void optgpu_pool_trim(memory_pool *pool);

/* Frees every block, in use or not. */
void optgpu_pool_release(memory_pool *pool);

#endif
