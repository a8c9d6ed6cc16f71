/* Runs a kernel over a batch of independent items, chunk by chunk. Host arrays pass through pinned buffers
 * while other chunks compute, so the batch need not fit in device memory. */
#ifndef OPTGPU_GPU_PIPELINE_H
#define OPTGPU_GPU_PIPELINE_H

#include "gpu/session.h"

typedef enum { FLOW_IN, FLOW_BOTH, FLOW_OUT } array_flow;

typedef struct {
    char *base; /* NULL for an array that is absent */
    int64_t item_bytes;
    int64_t stride_bytes; /* 0 if all items share it */
    array_flow flow;
    bool on_device;
    bool ragged;         /* Item i is the elements, of item_bytes each, from offsets[i] up to offsets[i + 1]. */
    int64_t extra_bytes; /* that a chunk also needs after its last item */
    int64_t offset;      /* the pipeline's own: where a host array lies in a chunk's buffer */
} pipeline_array;

typedef struct pipeline pipeline;

typedef struct {
    const pipeline *owner;
    int64_t first;
    int64_t count;
    void *stream;
    char *pinned;
    char *device;
} pipeline_chunk;

struct pipeline {
    gpu_session *session;
    int64_t items;
    const int64_t *offsets; /* items + 1 in host memory, if any array is ragged */
    int array_count;
    pipeline_array *arrays;
    int host_threads;
    int64_t fewest_items_per_chunk; /* to occupy the device */
    int64_t most_items_per_chunk;
    int64_t most_buffer_bytes; /* unless one item needs more; 0 for no limit */

    /* A block that travels to the device and back with each chunk. */
    int64_t control_bytes;

    void *user;
    void (*prepare)(void *user, const pipeline_chunk *chunk, void *control);
    optgpu_status (*launch)(void *user, const pipeline_chunk *chunk, void *device_control);
    /* Returns whether the chunk's results are to be stored, as they are if it is NULL. */
    bool (*collect)(void *user, const pipeline_chunk *chunk, const void *control);
    const bool *stopped; /* Once the callbacks set it, no further chunk is sent. May be NULL. */

    /* Set by optgpu_pipeline_plan. A buffer holds the inputs, the control block, the arrays that flow both
     * ways and the outputs, so that one copy each way suffices. */
    int64_t items_per_chunk;
    int64_t elements_per_chunk; /* of a ragged array, which may end a chunk early */
    int64_t control_offset;
    int64_t upload_bytes;
    int64_t buffer_bytes;
};

void optgpu_pipeline_plan(pipeline *p);

/* Nothing may be queued on the session's stream. Returns when every result is stored. */
optgpu_status optgpu_pipeline_run(const pipeline *p);

/* Where the device finds a chunk's first item of an array, and the distance to the next item there. For a
 * ragged array it is the address from which the offsets count. */
int64_t optgpu_chunk_address(const pipeline_chunk *chunk, int array);
int64_t optgpu_device_stride_bytes(const pipeline_array *array);

#endif
