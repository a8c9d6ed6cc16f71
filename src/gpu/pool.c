#include "gpu/pool.h"

#include "core/error.h"
#include "core/sizes.h"

#include <search.h>
#include <stdlib.h>

enum { ALIGNMENT = 256, MOST_IDLE_BLOCKS = 256 };

struct pool_block {
    void *memory;
    int64_t bytes;
    pool_block *next_idle; /* newest first */
};

static int compare_addresses(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)((const pool_block *)a)->memory;
    const uintptr_t second = (uintptr_t)((const pool_block *)b)->memory;
    return (first > second) - (first < second);
}

static optgpu_status allocate(memory_pool *pool, pool_block *block) {
    if (pool->backend && block->bytes > pool->largest_block)
        return FAIL(OPTGPU_OUT_OF_MEMORY,
                    "%" PRId64 " bytes are more than this device allows in one allocation (%" PRId64 ")",
                    block->bytes, pool->largest_block);
    if (pool->backend)
        return pool->backend->allocate(pool->device, pool->kind, block->bytes, &block->memory);
    block->memory = aligned_alloc(ALIGNMENT, (size_t)block->bytes);
    return block->memory ? OPTGPU_OK
                         : FAIL(OPTGPU_OUT_OF_MEMORY, "out of host memory for %" PRId64 " bytes", block->bytes);
}

static void destroy_block(memory_pool *pool, pool_block *block) {
    if (!pool->backend)
        free(block->memory);
    else if (!pool->is_inherited(pool->backend))
        pool->backend->release(pool->device, pool->kind, block->memory);
    free(block);
}

static pool_block *unlink_idle(memory_pool *pool, pool_block **link) {
    pool_block *block = *link;
    *link = block->next_idle;
    pool->idle_bytes -= block->bytes;
    return block;
}

/* Keeps the newest idle blocks that fit in `bytes`. */
static void limit_idle(memory_pool *pool, int64_t bytes) {
    int kept = 0;
    for (pool_block **link = &pool->idle; *link;) {
        if ((*link)->bytes > bytes || kept == MOST_IDLE_BLOCKS) {
            destroy_block(pool, unlink_idle(pool, link));
        } else {
            bytes -= (*link)->bytes;
            kept++;
            link = &(*link)->next_idle;
        }
    }
}

/* The smallest idle block that is large enough and wastes at most a quarter of the request. */
static pool_block *reuse_block(memory_pool *pool, int64_t bytes) {
    pool_block **best = NULL;
    for (pool_block **link = &pool->idle; *link; link = &(*link)->next_idle) {
        const int64_t spare = (*link)->bytes - bytes;
        if (spare >= 0 && spare <= bytes / 4 && (!best || (*link)->bytes < (*best)->bytes))
            best = link;
    }
    pool->reuses += best != NULL;
    return best ? unlink_idle(pool, best) : NULL;
}

static optgpu_status create_block(memory_pool *pool, int64_t bytes, pool_block **created) {
    pool_block *block = malloc(sizeof *block);
    if (!block)
        return FAIL_NO_MEMORY("the memory pool");
    *block = (pool_block){.bytes = bytes};
    optgpu_status status = allocate(pool, block);
    if (status == OPTGPU_OUT_OF_MEMORY && pool->idle) {
        optgpu_pool_trim(pool);
        status = allocate(pool, block);
    }
    if (status != OPTGPU_OK) {
        free(block);
        return status;
    }
    pool->allocations++;
    *created = block;
    return OPTGPU_OK;
}

optgpu_status optgpu_pool_take(memory_pool *pool, int64_t bytes, void **memory) {
    if (bytes > INT64_MAX - ALIGNMENT)
        return FAIL(OPTGPU_OUT_OF_MEMORY, "no memory holds %" PRId64 " bytes", bytes);
    /* Rounding must not put a size over the device's limit. */
    bytes = bytes <= pool->largest_block ? smaller(round_up(bytes, ALIGNMENT), pool->largest_block)
                                         : round_up(bytes, ALIGNMENT);
    pool_block *block = reuse_block(pool, bytes);
    if (!block)
        TRY(create_block(pool, bytes, &block));
    if (!tsearch(block, &pool->in_use, compare_addresses)) {
        destroy_block(pool, block);
        return FAIL_NO_MEMORY("the memory pool");
    }
    pool->bytes_in_use += block->bytes;
    pool->peak_bytes = larger(pool->peak_bytes, pool->bytes_in_use);
    *memory = block->memory;
    return OPTGPU_OK;
}

bool optgpu_pool_give_back(memory_pool *pool, void *memory) {
    const pool_block key = {.memory = memory};
    pool_block *const *found = tfind(&key, &pool->in_use, compare_addresses);
    if (!found)
        return false;
    pool_block *block = *found;
    tdelete(&key, &pool->in_use, compare_addresses);
    pool->bytes_in_use -= block->bytes;
    pool->idle_bytes += block->bytes;
    block->next_idle = pool->idle;
    pool->idle = block;
    limit_idle(pool, pool->most_idle_bytes);
    return true;
}

void optgpu_pool_trim(memory_pool *pool) { limit_idle(pool, 0); }

void optgpu_pool_release(memory_pool *pool) {
    while (pool->in_use)
        optgpu_pool_give_back(pool, (*(pool_block **)pool->in_use)->memory);
    optgpu_pool_trim(pool);
}
