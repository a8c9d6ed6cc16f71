/* An open GPU with everything that a context keeps on it. */
#ifndef OPTGPU_GPU_SESSION_H
#define OPTGPU_GPU_SESSION_H

#include "gpu/devices.h"
#include "gpu/pool.h"
#include "gpu/recent.h"
#include "optgpu/context.h"

/* One chunk is packed while another is in transit and a third computes. */
enum { TRANSFER_SLOTS = 3 };

typedef struct {
    void *stream;
    char *pinned;
    int64_t pinned_bytes;
} transfer_slot;

/* A vendor library's state, made at its first use. */
typedef struct {
    void *handle;
    void (*close)(void *device, void *handle);
} vendor_handle;

typedef struct {
    const gpu_backend *backend;
    int ordinal;
    void *device;
    device_description description;
    void *own_stream;
    void *stream;
    memory_pool pool;
    memory_pool pinned_pool;
    transfer_slot slots[TRANSFER_SLOTS];
    vendor_handle blas, solver;
    recent_entry *kernels; /* by source, or by a shorter key */
    int64_t kernels_compiled;
    int64_t kernels_from_disk;
} gpu_session;

static inline bool session_computes_in(const gpu_session *session, optgpu_type type) {
    return type != OPTGPU_F64 || session->description.has_fp64;
}

/* Refuses a type that the GPU does not compute in. */
optgpu_status optgpu_session_check_type(const gpu_session *session, optgpu_type type);

static inline optgpu_status optgpu_session_wait(const gpu_session *session) {
    return session->backend->synchronize(session->device, session->stream);
}

optgpu_status optgpu_session_open(device_ref device, gpu_session **session);
void optgpu_session_close(gpu_session *session);

/* Gives a slot a pinned buffer of at least this size, and unless it is the first, a stream. Nothing queued may
 * be using its present buffer. */
optgpu_status optgpu_session_reserve_slot(gpu_session *session, transfer_slot *slot, int64_t bytes);

/* Frees the pinned buffers that are larger than `kept_bytes`. */
void optgpu_session_trim_slots(gpu_session *session, int64_t kept_bytes);

/* The kernel `entry` of `source`, from the session, the process, the disk or the compiler. It stays loaded
 * at least until the next call. */
optgpu_status optgpu_session_kernel(gpu_session *session, const char *source, const char *entry, void **kernel);

/* The same for a kernel that the caller did not find in `kernels`, where it goes under `key`. */
optgpu_status optgpu_session_add_kernel(gpu_session *session, const char *key, const char *source,
                                        const char *entry, void **kernel);

void optgpu_session_unload_kernels(gpu_session *session, int kept);

#endif
