/* Moves scattered host memory to and from a packed block of device memory, through the pinned buffers. */
#ifndef OPTGPU_GPU_STAGING_H
#define OPTGPU_GPU_STAGING_H

#include "core/sizes.h"
#include "gpu/session.h"

#include <omp.h>

enum { MOST_COPY_THREADS = 16 };

/* One thread or always the same number, since libgomp ends and starts threads whenever a team changes size. */
static inline int copy_threads(bool are_worthwhile) {
    return are_worthwhile ? (int)smaller(omp_get_max_threads(), MOST_COPY_THREADS) : 1;
}

/* Copies `bytes` of the packed block, from `offset` on, between `pinned` and the caller's memory. Several
 * threads call it at once, for different ranges. */
typedef void (*packer)(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes);

/* The packer of a contiguous array, which is `user`. */
void optgpu_pack_contiguous(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes);

/* Both are ordered on the session's stream, and return when the bytes have arrived. */
optgpu_status optgpu_upload(gpu_session *session, void *device, int64_t bytes, packer pack, const void *user);
optgpu_status optgpu_download(gpu_session *session, const void *device, int64_t bytes, packer unpack,
                              const void *user);

#endif
