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

/* Column-major matrices, whose packed form has no gaps between columns or items. */
typedef struct {
    char *base;
    int64_t column_bytes, columns, items;
    int64_t column_step, item_step; /* in bytes */
    int64_t element_bytes;
    bool is_upper, is_lower; /* if only that triangle is copied */
} host_matrices;

static inline int64_t packed_bytes(const host_matrices *host) {
    return host->column_bytes * host->columns * host->items;
}

typedef struct {
    int64_t begin, end;
} byte_range;

/* The part of a column that is the matrix's, which for a triangle is not all. */
static inline byte_range owned_bytes(const host_matrices *host, int64_t column) {
    const int64_t diagonal = column * host->element_bytes;
    return (byte_range){host->is_lower ? diagonal : 0,
                        host->is_upper ? diagonal + host->element_bytes : host->column_bytes};
}

/* Copies `bytes` of the packed block, from `offset` on, between `pinned` and the caller's memory. Several
 * threads call it at once, for different ranges. */
typedef void (*packer)(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes);

/* The packers whose `user` is a host_matrices, and a contiguous array. */
void optgpu_pack_matrices(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes);
void optgpu_pack_contiguous(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes);

/* Every thread of a parallel region calls this with the same range, and copies its own share of that. */
void optgpu_pack_share(packer pack, const void *user, bool to_device, char *pinned, int64_t offset,
                       int64_t bytes);

/* Both are ordered on the session's stream, and return when the bytes have arrived. */
optgpu_status optgpu_upload(gpu_session *session, void *device, int64_t bytes, packer pack, const void *user);
optgpu_status optgpu_download(gpu_session *session, const void *device, int64_t bytes, packer unpack,
                              const void *user);

#endif
