/* A context is a device with its stream, memory pool and loaded kernels. One thread uses it at a time. */
#ifndef OPTGPU_CONTEXT_H
#define OPTGPU_CONTEXT_H

#include "optgpu/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct optgpu_context optgpu_context;

typedef enum optgpu_type {
    OPTGPU_F64 = 0,
    OPTGPU_F32 = 1,
    OPTGPU_F16 = 2,  /* IEEE binary16, in 2 bytes */
    OPTGPU_BF16 = 3, /* the upper 2 bytes of a float */
    OPTGPU_TF32 = 4, /* floats, of whose mantissas matrix units may use only 10 bits */
    OPTGPU_I8 = 5,
    OPTGPU_I32 = 6,
    OPTGPU_I4 = 7,     /* -8 to 7 in two's complement, two to a byte; see optgpu/packed.h */
    OPTGPU_BIT = 8,    /* 0 or 1, eight to a byte */
    OPTGPU_BIPOLAR = 9 /* likewise, but a clear bit is -1 */
} optgpu_type;

typedef enum optgpu_statistic {
    OPTGPU_STAT_BYTES_IN_USE = 4000,     /* handed out by the pool and not yet freed */
    OPTGPU_STAT_BYTES_RESERVED = 4001,   /* held by the pool, in use or idle */
    OPTGPU_STAT_PEAK_BYTES = 4002,       /* the most that was ever in use at once */
    OPTGPU_STAT_ALLOCATIONS = 4003,      /* requests that the pool passed on to the device */
    OPTGPU_STAT_REUSES = 4004,           /* requests that it served from idle blocks */
    OPTGPU_STAT_KERNELS_COMPILED = 4005, /* kernels that no cache held */
    OPTGPU_STAT_KERNELS_FROM_DISK = 4006 /* kernels read from the disk cache */
} optgpu_statistic;

/* A context on `device`: "cpu", "cuda:N", "level-zero:N" (":N" is optional) or "auto". NULL means
 * $OPTGPU_DEVICE, or "auto" without it. After a failure *ctx is NULL. */
optgpu_status optgpu_context_create(optgpu_context **ctx, const char *device);

/* Gives up the handle. Once no plan uses the context, this also frees whatever optgpu_malloc took from it. NULL
 * is ignored. */
void optgpu_context_destroy(optgpu_context *ctx);

/* The device that did the latest work, such as "cuda:0"; before the first, the one that was asked for. */
const char *optgpu_context_device(const optgpu_context *ctx);

/* Waits for queued work, then orders all later work on `stream`, which must last until it is replaced or
 * the context is gone. On CUDA it is a CUstream or cudaStream_t of the device's primary context; on Level
 * Zero, another context's stream. NULL returns to the context's own stream. */
optgpu_status optgpu_context_set_stream(optgpu_context *ctx, void *stream);

/* The stream that work is ordered on; NULL if the context has no GPU. */
optgpu_status optgpu_context_get_stream(optgpu_context *ctx, void **stream);

/* A count about the pool that optgpu_malloc takes from, or about the kernels. It starts no GPU. */
optgpu_status optgpu_context_get_statistic(const optgpu_context *ctx, optgpu_statistic key, int64_t *value);

/* Memory on the context's GPU, or on the host if it has none. Zero bytes give NULL. */
optgpu_status optgpu_malloc(optgpu_context *ctx, int64_t bytes, void **memory);

/* Returns memory to the pool, for reuse by later work on the stream. NULL is ignored. */
optgpu_status optgpu_free(optgpu_context *ctx, void *memory);

/* Returns the pool's idle blocks and the pinned transfer buffers to the system. */
optgpu_status optgpu_trim(optgpu_context *ctx);

/* Copies between ranges that do not overlap. A copy from device to device is only queued. */
optgpu_status optgpu_copy(optgpu_context *ctx, void *to, const void *from, int64_t bytes);

/* Waits for everything queued on the context's stream. */
optgpu_status optgpu_synchronize(optgpu_context *ctx);

#ifdef __cplusplus
}
#endif

#endif
