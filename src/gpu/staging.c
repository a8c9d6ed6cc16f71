#include "gpu/staging.h"

#include "core/error.h"
#include "core/sizes.h"

#include <string.h>

enum { SHARE_ALIGNMENT = 256 };

#define CHUNK_BYTES (16 * MIB)
#define MOST_FOR_ONE_THREAD (4 * MIB)

void optgpu_pack_matrices(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes) {
    const host_matrices *host = user;
    const int64_t first = offset / host->column_bytes, end = offset + bytes;
    int64_t item = first / host->columns, column = first % host->columns;
    for (int64_t start = first * host->column_bytes; start < end; start += host->column_bytes) {
        const byte_range own = owned_bytes(host, column);
        const int64_t low = larger(offset - start, own.begin), high = smaller(end - start, own.end);
        if (low < high) {
            char *theirs = host->base + item * host->item_step + column * host->column_step + low;
            char *ours = pinned + (start + low - offset);
            memcpy(to_device ? ours : theirs, to_device ? theirs : ours, (size_t)(high - low));
        }
        if (++column == host->columns) {
            column = 0;
            item++;
        }
    }
}

void optgpu_pack_contiguous(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes) {
    char *theirs = (char *)user + offset;
    memcpy(to_device ? pinned : theirs, to_device ? theirs : pinned, (size_t)bytes);
}

void optgpu_pack_share(packer pack, const void *user, bool to_device, char *pinned, int64_t offset,
                       int64_t bytes) {
    const int64_t each = round_up(divide_up(bytes, omp_get_num_threads()), SHARE_ALIGNMENT);
    const int64_t begin = omp_get_thread_num() * each;
    if (begin < bytes)
        pack(user, to_device, pinned + begin, offset + begin, smaller(each, bytes - begin));
}

/* One core copies several times slower than the link, but waking the others can take milliseconds. */
static void pack_chunk(packer pack, const void *user, bool to_device, char *pinned, int64_t offset,
                       int64_t bytes) {
    const int threads = copy_threads(bytes > MOST_FOR_ONE_THREAD);
#pragma omp parallel num_threads(threads) if (threads > 1)
    optgpu_pack_share(pack, user, to_device, pinned, offset, bytes);
}

/* Two buffers take turns, so that one is packed while the other is in transit. */
static optgpu_status reserve_buffers(gpu_session *session, int64_t bytes, int64_t *chunk) {
    *chunk = smaller(bytes, smaller(CHUNK_BYTES, session->description.largest_allocation));
    TRY(optgpu_session_reserve_slot(session, &session->slots[0], *chunk));
    return bytes > *chunk ? optgpu_session_reserve_slot(session, &session->slots[1], *chunk) : OPTGPU_OK;
}

optgpu_status optgpu_upload(gpu_session *session, void *device, int64_t bytes, packer pack, const void *user) {
    int64_t chunk = 0;
    TRY(reserve_buffers(session, bytes, &chunk));
    /* Queued work may still be writing the caller's memory. */
    TRY(optgpu_session_wait(session));
    for (int64_t offset = 0; offset < bytes; offset += chunk) {
        char *pinned = session->slots[offset / chunk % 2].pinned;
        const int64_t length = smaller(chunk, bytes - offset);
        pack_chunk(pack, user, true, pinned, offset, length);
        if (offset > 0)
            TRY(optgpu_session_wait(session));
        TRY(session->backend->copy(session->device, session->stream, (char *)device + offset, pinned, length));
    }
    return optgpu_session_wait(session);
}

optgpu_status optgpu_download(gpu_session *session, const void *device, int64_t bytes, packer unpack,
                              const void *user) {
    int64_t chunk = 0;
    TRY(reserve_buffers(session, bytes, &chunk));
    for (int64_t offset = 0; offset < bytes + chunk; offset += chunk) {
        const int64_t arrived = offset - chunk;
        if (offset < bytes)
            TRY(session->backend->copy(session->device, session->stream,
                                       session->slots[offset / chunk % 2].pinned, (const char *)device + offset,
                                       smaller(chunk, bytes - offset)));
        if (arrived >= 0)
            pack_chunk(unpack, user, false, session->slots[arrived / chunk % 2].pinned, arrived,
                       smaller(chunk, bytes - arrived));
        TRY(optgpu_session_wait(session));
    }
    return OPTGPU_OK;
}
