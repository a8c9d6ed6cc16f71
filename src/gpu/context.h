/* What the rest of the library asks of a context. */
#ifndef OPTGPU_GPU_CONTEXT_H
#define OPTGPU_GPU_CONTEXT_H

#include "gpu/session.h"
#include "optgpu/context.h"

/* Takes a reference, which optgpu_context_destroy gives back. */
optgpu_context *optgpu_context_retain(optgpu_context *ctx);

/* Says whether an array, which may be NULL, is in device memory. A context without an open GPU opens the
 * array's; one that has a GPU refuses the memory of any other. */
optgpu_status optgpu_context_locate(optgpu_context *ctx, const char *name, const void *address,
                                    bool *on_device);

/* Addresses that are all in one kind of memory. */
typedef struct {
    uintptr_t begin, bytes;
    bool on_device;
} located_range;

/* The same for many addresses within one call: the driver is asked only about one outside `range`, which starts
 * out zeroed and is left around the address. */
optgpu_status optgpu_context_locate_near(optgpu_context *ctx, const char *name, const void *address,
                                         located_range *range);

/* The GPU for the next piece of work, or NULL for the CPU. Only "auto" heeds the arguments. */
gpu_session *optgpu_context_choose(optgpu_context *ctx, bool suits_gpu, optgpu_type type);

/* The same, but it refuses a type that the GPU lacks, and before the CPU works it waits for the stream. */
optgpu_status optgpu_context_begin_work(optgpu_context *ctx, bool suits_gpu, optgpu_type type,
                                        gpu_session **gpu);

#endif
