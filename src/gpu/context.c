#include "gpu/context.h"

#include "core/addressable.h"
#include "core/error.h"
#include "core/keys.h"
#include "core/sizes.h"
#include "gpu/fork.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum { WORK_ON_CPU, WORK_ON_GPU, WORK_AUTOMATIC } work_policy;

struct optgpu_context {
    atomic_int references;
    work_policy policy;
    gpu_session *gpu; /* Under WORK_ON_CPU it only serves to reach a caller's device arrays. */
    memory_pool host_pool;
    char latest_device[DEVICE_ID_BYTES];
};

static device_ref device_of(const gpu_session *gpu) {
    return gpu ? (device_ref){gpu->backend, gpu->ordinal} : (device_ref){NULL, 0};
}

static optgpu_status check_compiler(const gpu_session *gpu) {
    const char *identity = NULL;
    return gpu->backend->find_compiler(gpu->device, &identity);
}

static optgpu_status check_not_inherited(const optgpu_context *ctx) {
    return ctx->gpu ? optgpu_check_driver_is_own(ctx->gpu->backend) : OPTGPU_OK;
}

/* The context's own GPU, which "auto" starts here. */
static gpu_session *own_gpu(optgpu_context *ctx) {
    if (ctx->policy == WORK_AUTOMATIC && !ctx->gpu) {
        const device_ref best = optgpu_device_best();
        if (!best.backend || optgpu_session_open(best, &ctx->gpu) != OPTGPU_OK)
            ctx->policy = WORK_ON_CPU;
    }
    return ctx->policy == WORK_ON_CPU ? NULL : ctx->gpu;
}

static bool pool_is_on_gpu(const optgpu_context *ctx) { return ctx->gpu && ctx->policy != WORK_ON_CPU; }

static memory_pool *pool_of(optgpu_context *ctx) {
    return pool_is_on_gpu(ctx) ? &ctx->gpu->pool : &ctx->host_pool;
}

static optgpu_status start(optgpu_context *ctx, const char *name) {
    device_ref device;
    bool automatic = false;
    TRY(optgpu_device_find(name, &device, &automatic));
    ctx->policy = automatic ? WORK_AUTOMATIC : device.backend ? WORK_ON_GPU : WORK_ON_CPU;
    ctx->host_pool.most_idle_bytes = 64 * MIB;
    if (automatic)
        snprintf(ctx->latest_device, sizeof ctx->latest_device, "auto");
    else
        optgpu_device_format(device, ctx->latest_device);
    if (!device.backend)
        return OPTGPU_OK;
    TRY(optgpu_session_open(device, &ctx->gpu));
    return check_compiler(ctx->gpu);
}

optgpu_status optgpu_context_create(optgpu_context **ctx, const char *device) {
    REQUIRE_POINTER(ctx);
    *ctx = NULL;
    optgpu_context *created = optgpu_watch_for_fork() ? calloc(1, sizeof *created) : NULL;
    if (!created)
        return FAIL_NO_MEMORY("the context");
    atomic_init(&created->references, 1);
    const optgpu_status status = start(created, device);
    if (status == OPTGPU_OK)
        *ctx = created;
    else
        optgpu_context_destroy(created);
    return status;
}

optgpu_context *optgpu_context_retain(optgpu_context *ctx) {
    atomic_fetch_add(&ctx->references, 1);
    return ctx;
}

void optgpu_context_destroy(optgpu_context *ctx) {
    if (!ctx || atomic_fetch_sub(&ctx->references, 1) > 1)
        return;
    optgpu_session_close(ctx->gpu);
    optgpu_pool_release(&ctx->host_pool);
    free(ctx);
}

const char *optgpu_context_device(const optgpu_context *ctx) { return ctx ? ctx->latest_device : ""; }

optgpu_status optgpu_context_locate(optgpu_context *ctx, const char *name, const void *address,
                                    bool *on_device) {
    *on_device = false;
    TRY(check_not_inherited(ctx));
    const device_ref holder = optgpu_device_holding(address);
    /* A broken driver must not stop the contexts that do without it. */
    if (holder.ordinal < 0)
        return ctx->gpu && ctx->gpu->backend == holder.backend ? OPTGPU_DEVICE_ERROR : OPTGPU_OK;
    *on_device = holder.backend != NULL;
    if (!*on_device)
        return OPTGPU_OK;
    if (!ctx->gpu) {
        optgpu_note_driver_started(holder.backend);
        return optgpu_session_open(holder, &ctx->gpu);
    }
    if (holder.backend == ctx->gpu->backend && holder.ordinal == ctx->gpu->ordinal)
        return OPTGPU_OK;
    char theirs[DEVICE_ID_BYTES], ours[DEVICE_ID_BYTES];
    optgpu_device_format(holder, theirs);
    optgpu_device_format(device_of(ctx->gpu), ours);
    return FAIL(OPTGPU_INVALID_ARGUMENT, "the array '%.60s' is in the memory of %s, but this context uses %s",
                name, theirs, ours);
}

optgpu_status optgpu_context_locate_near(optgpu_context *ctx, const char *name, const void *address,
                                         located_range *range) {
    const uintptr_t page = 4 * KIB, at = (uintptr_t)address;
    if (at - range->begin < range->bytes)
        return OPTGPU_OK;
    TRY(optgpu_context_locate(ctx, name, address, &range->on_device));
    if (!range->on_device ||
        !ctx->gpu->backend->find_allocation(ctx->gpu->device, address, &range->begin, &range->bytes))
        *range = (located_range){at - at % page, page, range->on_device};
    return OPTGPU_OK;
}

gpu_session *optgpu_context_choose(optgpu_context *ctx, bool suits_gpu, optgpu_type type) {
    gpu_session *gpu = suits_gpu || ctx->policy == WORK_ON_GPU ? own_gpu(ctx) : NULL;
    if (gpu && ctx->policy == WORK_AUTOMATIC &&
        (!session_computes_in(gpu, type) || check_compiler(gpu) != OPTGPU_OK))
        gpu = NULL;
    optgpu_device_format(device_of(gpu), ctx->latest_device);
    return gpu;
}

optgpu_status optgpu_context_begin_work(optgpu_context *ctx, bool suits_gpu, optgpu_type type,
                                        gpu_session **gpu) {
    TRY(check_not_inherited(ctx));
    *gpu = optgpu_context_choose(ctx, suits_gpu, type);
    return *gpu ? optgpu_session_check_type(*gpu, type) : optgpu_synchronize(ctx);
}

optgpu_status optgpu_context_set_stream(optgpu_context *ctx, void *stream) {
    REQUIRE_POINTER(ctx);
    gpu_session *gpu = own_gpu(ctx);
    if (!gpu)
        return stream ? FAIL(OPTGPU_UNSUPPORTED, "this context has no GPU, so it cannot use a stream")
                      : OPTGPU_OK;
    TRY(optgpu_synchronize(ctx));
    gpu->stream = stream ? stream : gpu->own_stream;
    return OPTGPU_OK;
}

optgpu_status optgpu_context_get_stream(optgpu_context *ctx, void **stream) {
    REQUIRE_POINTER(ctx);
    REQUIRE_POINTER(stream);
    TRY(check_not_inherited(ctx));
    const gpu_session *gpu = own_gpu(ctx);
    *stream = gpu ? gpu->stream : NULL;
    return OPTGPU_OK;
}

optgpu_status optgpu_context_get_statistic(const optgpu_context *ctx, optgpu_statistic key, int64_t *value) {
    REQUIRE_POINTER(ctx);
    REQUIRE_POINTER(value);
    REQUIRE_KEY(key, KEYS_OF_STATISTICS);
    const memory_pool *pool = pool_is_on_gpu(ctx) ? &ctx->gpu->pool : &ctx->host_pool;
    const int64_t values[] = {
        [KEY_INDEX(OPTGPU_STAT_BYTES_IN_USE)] = pool->bytes_in_use,
        [KEY_INDEX(OPTGPU_STAT_BYTES_RESERVED)] = pool->bytes_in_use + pool->idle_bytes,
        [KEY_INDEX(OPTGPU_STAT_PEAK_BYTES)] = pool->peak_bytes,
        [KEY_INDEX(OPTGPU_STAT_ALLOCATIONS)] = pool->allocations,
        [KEY_INDEX(OPTGPU_STAT_REUSES)] = pool->reuses,
        [KEY_INDEX(OPTGPU_STAT_KERNELS_COMPILED)] = ctx->gpu ? ctx->gpu->kernels_compiled : 0,
        [KEY_INDEX(OPTGPU_STAT_KERNELS_FROM_DISK)] = ctx->gpu ? ctx->gpu->kernels_from_disk : 0};
    *value = values[KEY_INDEX(key)];
    return OPTGPU_OK;
}

optgpu_status optgpu_malloc(optgpu_context *ctx, int64_t bytes, void **memory) {
    REQUIRE_POINTER(ctx);
    REQUIRE_POINTER(memory);
    REQUIRE_NOT_NEGATIVE(bytes);
    *memory = NULL;
    TRY(check_not_inherited(ctx));
    own_gpu(ctx);
    return bytes == 0 ? OPTGPU_OK : optgpu_pool_take(pool_of(ctx), bytes, memory);
}

optgpu_status optgpu_free(optgpu_context *ctx, void *memory) {
    REQUIRE_POINTER(ctx);
    if (memory && !optgpu_pool_give_back(pool_of(ctx), memory))
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "memory did not come from optgpu_malloc on this context, or is already free");
    return OPTGPU_OK;
}

optgpu_status optgpu_trim(optgpu_context *ctx) {
    TRY(optgpu_synchronize(ctx));
    optgpu_pool_trim(pool_of(ctx));
    if (ctx->gpu) {
        optgpu_pool_trim(&ctx->gpu->pinned_pool);
        optgpu_session_trim_slots(ctx->gpu, 0);
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_copy(optgpu_context *ctx, void *to, const void *from, int64_t bytes) {
    REQUIRE_POINTER(ctx);
    TRY(check_element_count("bytes", bytes, 1));
    if (bytes == 0)
        return OPTGPU_OK;
    REQUIRE_POINTER(to);
    REQUIRE_POINTER(from);
    bool to_device = false, from_device = false;
    TRY(optgpu_context_locate(ctx, "to", to, &to_device));
    TRY(optgpu_context_locate(ctx, "from", from, &from_device));
    if (!to_device && !from_device) {
        TRY(optgpu_synchronize(ctx));
        memcpy(to, from, (size_t)bytes);
        return OPTGPU_OK;
    }
    TRY(ctx->gpu->backend->copy(ctx->gpu->device, ctx->gpu->stream, to, from, bytes));
    return to_device && from_device ? OPTGPU_OK : optgpu_synchronize(ctx);
}

optgpu_status optgpu_synchronize(optgpu_context *ctx) {
    REQUIRE_POINTER(ctx);
    TRY(check_not_inherited(ctx));
    return ctx->gpu ? optgpu_session_wait(ctx->gpu) : OPTGPU_OK;
}
