#include "gpu/pipeline.h"

#include "core/error.h"
#include "core/sizes.h"

#include <string.h>

enum { ARRAY_ALIGNMENT = 256, FEWEST_CHUNKS_TO_OVERLAP = 8 };

#define SMALLEST_CHUNK_BYTES (2 * MIB)
#define USUAL_CHUNK_BYTES (16 * MIB)
#define LARGEST_CHUNK_BYTES (128 * MIB)
#define BYTES_PER_COPY_THREAD (256 * KIB)

static bool is_staged(const pipeline_array *array) { return array->base && !array->on_device; }

int64_t optgpu_device_stride_bytes(const pipeline_array *array) {
    return array->on_device || array->stride_bytes == 0 ? array->stride_bytes : array->item_bytes;
}

static int64_t packed_bytes(const pipeline_array *array, int64_t items) {
    return array->item_bytes * (array->stride_bytes == 0 ? 1 : items);
}

static int64_t choose_items_per_chunk(const pipeline *p) {
    int64_t item_bytes = 0, fixed_bytes = p->control_bytes + (int64_t)(p->array_count + 1) * ARRAY_ALIGNMENT;
    for (int k = 0; k < p->array_count; k++)
        if (is_staged(&p->arrays[k]))
            *(p->arrays[k].stride_bytes != 0 ? &item_bytes : &fixed_bytes) += p->arrays[k].item_bytes;
    int64_t most = smaller(p->items, p->most_items_per_chunk);
    if (item_bytes == 0)
        return most;
    most = smaller(most, (p->session->description.largest_allocation - fixed_bytes) / item_bytes);
    const int64_t overlapping = clamped(divide_up(p->items, FEWEST_CHUNKS_TO_OVERLAP),
                                        SMALLEST_CHUNK_BYTES / item_bytes, USUAL_CHUNK_BYTES / item_bytes);
    const int64_t occupying = smaller(p->fewest_items_per_chunk, LARGEST_CHUNK_BYTES / item_bytes);
    return clamped(larger(overlapping, occupying), 1, most);
}

static int64_t place_arrays(pipeline *p, array_flow flow, int64_t offset) {
    for (pipeline_array *array = p->arrays; array < p->arrays + p->array_count; array++) {
        if (is_staged(array) && array->flow == flow) {
            array->offset = offset;
            offset += round_up(packed_bytes(array, p->items_per_chunk), ARRAY_ALIGNMENT);
        }
    }
    return offset;
}

void optgpu_pipeline_plan(pipeline *p) {
    p->items_per_chunk = choose_items_per_chunk(p);
    p->control_offset = place_arrays(p, FLOW_IN, 0);
    p->upload_bytes =
        place_arrays(p, FLOW_BOTH, p->control_offset + round_up(p->control_bytes, ARRAY_ALIGNMENT));
    p->buffer_bytes = place_arrays(p, FLOW_OUT, p->upload_bytes);
}

char *optgpu_chunk_address(const pipeline_chunk *chunk, int array) {
    const pipeline_array *wanted = &chunk->owner->arrays[array];
    if (!wanted->base)
        return NULL;
    return wanted->on_device ? wanted->base + chunk->first * wanted->stride_bytes
                             : chunk->device + wanted->offset;
}

/* Moves the packed bytes [begin, end) of an array between the caller's memory and the pinned buffer. */
static void move_bytes(const pipeline_chunk *chunk, const pipeline_array *array, bool pack, int64_t begin,
                       int64_t end) {
    const int64_t run = array->stride_bytes == array->item_bytes ? end : array->item_bytes;
    while (begin < end) {
        const int64_t bytes = smaller(run - begin % run, end - begin);
        char *theirs = array->base + (chunk->first + begin / run) * array->stride_bytes + begin % run;
        char *ours = chunk->pinned + array->offset + begin;
        memcpy(pack ? ours : theirs, pack ? theirs : ours, (size_t)bytes);
        begin += bytes;
    }
}

static void move_share(const pipeline_chunk *chunk, bool pack, int share, int shares) {
    const pipeline *p = chunk->owner;
    for (const pipeline_array *array = p->arrays; array < p->arrays + p->array_count; array++) {
        if (!is_staged(array) || array->flow == (pack ? FLOW_OUT : FLOW_IN))
            continue;
        const int64_t bytes = packed_bytes(array, chunk->count);
        const int64_t each = round_up(divide_up(bytes, shares), ARRAY_ALIGNMENT);
        move_bytes(chunk, array, pack, share * each, smaller((share + 1) * each, bytes));
    }
}

/* One core copies several times slower than the link. */
static void move_chunk(const pipeline_chunk *chunk, bool pack) {
    const int threads =
        (int)clamped(chunk->owner->buffer_bytes / BYTES_PER_COPY_THREAD, 1, chunk->owner->host_threads);
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int share = 0; share < threads; share++)
        move_share(chunk, pack, share, threads);
}

static optgpu_status open_slot(const pipeline *p, transfer_slot *slot, pipeline_chunk *chunk) {
    gpu_session *session = p->session;
    const gpu_backend *backend = session->backend;
    void *device = NULL;
    TRY(optgpu_pool_take(&session->pool, p->buffer_bytes, &device));
    chunk->device = device;
    if (slot->pinned_bytes < p->buffer_bytes) {
        if (slot->pinned)
            backend->release(session->device, MEMORY_PINNED, slot->pinned);
        *slot = (transfer_slot){.stream = slot->stream};
        void *pinned = NULL;
        const int64_t bytes = smaller(round_up(p->buffer_bytes, MIB), session->description.largest_allocation);
        TRY(backend->allocate(session->device, MEMORY_PINNED, bytes, &pinned));
        *slot = (transfer_slot){slot->stream, pinned, bytes};
    }
    const bool is_first = slot == session->slots;
    if (!is_first && !slot->stream)
        TRY(backend->create_stream(session->device, &slot->stream));
    chunk->stream = is_first ? session->stream : slot->stream;
    chunk->pinned = slot->pinned;
    return OPTGPU_OK;
}

static optgpu_status send_chunk(const pipeline_chunk *chunk) {
    const pipeline *p = chunk->owner;
    const gpu_backend *backend = p->session->backend;
    move_chunk(chunk, true);
    p->prepare(p->user, chunk, chunk->pinned + p->control_offset);
    TRY(backend->copy(p->session->device, chunk->stream, chunk->device, chunk->pinned, p->upload_bytes));
    TRY(p->launch(p->user, chunk, chunk->device + p->control_offset));
    return backend->copy(p->session->device, chunk->stream, chunk->pinned + p->control_offset,
                         chunk->device + p->control_offset, p->buffer_bytes - p->control_offset);
}

static optgpu_status receive_chunk(pipeline_chunk *chunk) {
    const pipeline *p = chunk->owner;
    TRY(p->session->backend->synchronize(p->session->device, chunk->stream));
    if (p->collect(p->user, chunk, chunk->pinned + p->control_offset))
        move_chunk(chunk, false);
    chunk->count = 0;
    return OPTGPU_OK;
}

static optgpu_status run_chunks(const pipeline *p, pipeline_chunk *chunks) {
    const int64_t count = divide_up(p->items, p->items_per_chunk);
    const int slots = (int)smaller(count, TRANSFER_SLOTS);
    for (int i = 0; i < slots; i++)
        TRY(open_slot(p, &p->session->slots[i], &chunks[i]));
    for (int64_t turn = 0; turn < count + slots; turn++) {
        pipeline_chunk *chunk = &chunks[turn % slots];
        if (chunk->count > 0)
            TRY(receive_chunk(chunk));
        if (turn < count) {
            chunk->first = turn * p->items_per_chunk;
            chunk->count = smaller(p->items_per_chunk, p->items - chunk->first);
            TRY(send_chunk(chunk));
        }
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_pipeline_run(const pipeline *p) {
    gpu_session *session = p->session;
    pipeline_chunk chunks[TRANSFER_SLOTS];
    for (int i = 0; i < TRANSFER_SLOTS; i++)
        chunks[i] = (pipeline_chunk){.owner = p};
    const optgpu_status status = run_chunks(p, chunks);
    for (int i = 0; i < TRANSFER_SLOTS; i++) {
        /* After a failure a chunk may still be using its buffers. */
        if (chunks[i].count > 0)
            session->backend->synchronize(session->device, chunks[i].stream);
        optgpu_pool_give_back(&session->pool, chunks[i].device);
    }
    optgpu_session_trim_slots(session, LARGEST_CHUNK_BYTES + MIB);
    return status;
}
