/* Finds a kernel in the nearest place that has it. */
#include "core/error.h"
#include "gpu/disk_cache.h"
#include "gpu/embedded.h"
#include "gpu/session.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LOADED_KERNELS = 64, MOST_BINARIES_IN_PROCESS = 128 };

typedef struct {
    size_t size;
    char bytes[];
} kept_binary;

/* Contexts share these, but only ever get copies. */
static recent_entry *process_binaries;
static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;

static bool recall_binary(const char *key, kernel_binary *binary) {
    pthread_mutex_lock(&process_lock);
    const kept_binary *kept = optgpu_recent_find(&process_binaries, key);
    char *bytes = kept ? malloc(kept->size) : NULL;
    if (bytes)
        *binary = (kernel_binary){memcpy(bytes, kept->bytes, kept->size), kept->size};
    pthread_mutex_unlock(&process_lock);
    return bytes != NULL;
}

static void remember_binary(const char *key, const kernel_binary *binary) {
    kept_binary *kept = malloc(sizeof *kept + binary->size);
    if (!kept)
        return;
    kept->size = binary->size;
    memcpy(kept->bytes, binary->bytes, binary->size);
    pthread_mutex_lock(&process_lock);
    if (optgpu_recent_find(&process_binaries, key) || !optgpu_recent_add(&process_binaries, key, kept))
        free(kept);
    free(optgpu_recent_evict(&process_binaries, MOST_BINARIES_IN_PROCESS));
    pthread_mutex_unlock(&process_lock);
}

static optgpu_status obtain_binary(gpu_session *session, const char *key, const char *source,
                                   kernel_binary *binary) {
    if (recall_binary(key, binary))
        return OPTGPU_OK;
    if (optgpu_disk_cache_read(key, binary)) {
        session->kernels_from_disk++;
    } else {
        TRY(session->backend->compile(session->device, source, binary));
        session->kernels_compiled++;
        optgpu_disk_cache_write(key, binary);
    }
    remember_binary(key, binary);
    return OPTGPU_OK;
}

static optgpu_status load_kernel(gpu_session *session, const char *source, const char *entry, void **kernel) {
    const char *compiler = NULL;
    TRY(session->backend->find_compiler(session->device, &compiler));
    char *key = NULL;
    if (asprintf(&key, "%s\n%s\n%s", compiler, optgpu_embedded_digest, source) < 0)
        return FAIL_NO_MEMORY("a kernel");
    kernel_binary binary = {0};
    optgpu_status status = obtain_binary(session, key, source, &binary);
    if (status == OPTGPU_OK)
        status = session->backend->load(session->device, &binary, entry, kernel);
    free(binary.bytes);
    free(key);
    return status;
}

void optgpu_session_unload_kernels(gpu_session *session, int kept) {
    for (void *kernel; (kernel = optgpu_recent_evict(&session->kernels, kept));)
        session->backend->unload(session->device, kernel);
}

optgpu_status optgpu_session_add_kernel(gpu_session *session, const char *key, const char *source,
                                        const char *entry, void **kernel) {
    TRY(load_kernel(session, source, entry, kernel));
    if (!optgpu_recent_add(&session->kernels, key, *kernel)) {
        session->backend->unload(session->device, *kernel);
        return FAIL_NO_MEMORY("a kernel");
    }
    optgpu_session_unload_kernels(session, MOST_LOADED_KERNELS);
    return OPTGPU_OK;
}

optgpu_status optgpu_session_kernel(gpu_session *session, const char *source, const char *entry,
                                    void **kernel) {
    *kernel = optgpu_recent_find(&session->kernels, source);
    return *kernel ? OPTGPU_OK : optgpu_session_add_kernel(session, source, source, entry, kernel);
}
