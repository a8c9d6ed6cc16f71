#include "gpu/session.h"

#include "core/error.h"
#include "core/sizes.h"
#include "gpu/fork.h"

#include <stdlib.h>

static optgpu_status start(gpu_session *session) {
    const gpu_backend *backend = session->backend;
    TRY(backend->describe(session->ordinal, &session->description));
    TRY(backend->open(session->ordinal, &session->device));
    TRY(backend->create_stream(session->device, &session->own_stream));
    session->stream = session->own_stream;
    session->pool = (memory_pool){.backend = backend,
                                  .largest_block = session->description.largest_allocation,
                                  .device = session->device,
                                  .is_inherited = optgpu_driver_is_inherited,
                                  .most_idle_bytes = session->description.memory_bytes / 8};
    session->pinned_pool = session->pool;
    session->pinned_pool.kind = MEMORY_PINNED;
    session->pinned_pool.most_idle_bytes = 256 * MIB;
    return OPTGPU_OK;
}

optgpu_status optgpu_session_open(device_ref device, gpu_session **session) {
    gpu_session *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL_NO_MEMORY("the device");
    opened->backend = device.backend;
    opened->ordinal = device.ordinal;
    const optgpu_status status = start(opened);
    if (status == OPTGPU_OK)
        *session = opened;
    else
        optgpu_session_close(opened);
    return status;
}

optgpu_status optgpu_session_check_type(const gpu_session *session, optgpu_type type) {
    if (!session_computes_in(session, type))
        return FAIL(OPTGPU_UNSUPPORTED, "%s has no fp64; use OPTGPU_F32, or the device \"cpu\" or \"auto\"",
                    session->description.name);
    return OPTGPU_OK;
}

optgpu_status optgpu_session_reserve_slot(gpu_session *session, transfer_slot *slot, int64_t bytes) {
    if (slot != session->slots && !slot->stream)
        TRY(session->backend->create_stream(session->device, &slot->stream));
    if (slot->pinned_bytes >= bytes)
        return OPTGPU_OK;
    if (slot->pinned)
        session->backend->release(session->device, MEMORY_PINNED, slot->pinned);
    *slot = (transfer_slot){.stream = slot->stream};
    void *pinned = NULL;
    bytes = smaller(round_up(bytes, MIB), session->description.largest_allocation);
    TRY(session->backend->allocate(session->device, MEMORY_PINNED, bytes, &pinned));
    *slot = (transfer_slot){slot->stream, pinned, bytes};
    return OPTGPU_OK;
}

void optgpu_session_trim_slots(gpu_session *session, int64_t kept_bytes) {
    for (transfer_slot *slot = session->slots; slot < session->slots + TRANSFER_SLOTS; slot++) {
        if (slot->pinned_bytes > kept_bytes) {
            session->backend->release(session->device, MEMORY_PINNED, slot->pinned);
            slot->pinned = NULL;
            slot->pinned_bytes = 0;
        }
    }
}

void optgpu_session_close(gpu_session *session) {
    if (!session || optgpu_driver_is_inherited(session->backend))
        return;
    const gpu_backend *backend = session->backend;
    if (session->solver.handle)
        session->solver.close(session->device, session->solver.handle);
    if (session->blas.handle)
        session->blas.close(session->device, session->blas.handle);
    optgpu_pool_release(&session->pool);
    optgpu_pool_release(&session->pinned_pool);
    optgpu_session_trim_slots(session, 0);
    optgpu_session_unload_kernels(session, 0);
    for (int i = 0; i < TRANSFER_SLOTS; i++)
        if (session->slots[i].stream)
            backend->destroy_stream(session->device, session->slots[i].stream);
    if (session->own_stream)
        backend->destroy_stream(session->device, session->own_stream);
    if (session->device)
        backend->close(session->device);
    free(session);
}
