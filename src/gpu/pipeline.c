#include "gpu/pipeline.h"

#include "core/error.h"
#include "core/sizes.h"
#include "gpu/staging.h"

enum { ARRAY_ALIGNMENT = 256, FEWEST_CHUNKS_TO_OVERLAP = 8 };

#define SMALLEST_CHUNK_BYTES (2 * MIB)
#define USUAL_CHUNK_BYTES (16 * MIB)
#define LARGEST_CHUNK_BYTES (128 * MIB)
#define BYTES_PER_COPY_THREAD (256 * KIB)

static bool is_staged(const pipeline_array *array) { return array->base && !array->on_device; }

int64_t optgpu_device_stride_bytes(const pipeline_array *array) {
    return array->on_device || array->stride_bytes == 0 ? array->stride_bytes : array->item_bytes;
}

static int64_t bytes_for(const pipeline_array *array, int64_t items, int64_t elements) {
    return array->item_bytes * (array->ragged              ? elements
                                : array->stride_bytes == 0 ? 1
                                                           : items) +
           array->extra_bytes;
}

static int64_t elements_of(const pipeline *p, int64_t first, int64_t count) {
    return p->offsets ? p->offsets[first + count] - p->offsets[first] : 0;
}

static int64_t choose_items_per_chunk(const pipeline *p, int64_t mean_elements) {
    int64_t item_bytes = 0, fixed_bytes = p->control_bytes + (int64_t)(p->array_count + 1) * ARRAY_ALIGNMENT;
    for (const pipeline_array *array = p->arrays; array < p->arrays + p->array_count; array++) {
        if (is_staged(array)) {
            fixed_bytes += bytes_for(array, 0, 0);
            item_bytes += bytes_for(array, 1, mean_elements) - bytes_for(array, 0, 0);
        }
    }
    int64_t most = smaller(p->items, p->most_items_per_chunk);
    if (item_bytes == 0)
        return most;
    most = smaller(most, (p->session->description.largest_allocation - fixed_bytes) / item_bytes);
    if (p->most_buffer_bytes > 0)
        most = smaller(most, (p->most_buffer_bytes - fixed_bytes) / item_bytes);
    const int64_t overlapping = clamped(divide_up(p->items, FEWEST_CHUNKS_TO_OVERLAP),
                                        SMALLEST_CHUNK_BYTES / item_bytes, USUAL_CHUNK_BYTES / item_bytes);
    /* What all items share travels with each chunk, and should be a small part of it. */
    const int64_t worthwhile = larger(p->fewest_items_per_chunk, 4 * fixed_bytes / item_bytes);
    const int64_t room = larger(LARGEST_CHUNK_BYTES - fixed_bytes, fixed_bytes);
    return clamped(larger(overlapping, smaller(worthwhile, room / item_bytes)), 1, most);
}

/* There is room for the longest item, and for a whole chunk of items of the mean length. */
static void size_chunks(pipeline *p) {
    const int64_t elements = elements_of(p, 0, p->items), mean_elements = divide_up(elements, p->items);
    p->items_per_chunk = choose_items_per_chunk(p, mean_elements);
    p->elements_per_chunk = smaller(p->items_per_chunk * mean_elements, elements);
    for (int64_t item = 0; p->elements_per_chunk < elements && item < p->items; item++)
        p->elements_per_chunk = larger(p->elements_per_chunk, elements_of(p, item, 1));
}

static int64_t items_of_chunk(const pipeline *p, int64_t first) {
    const int64_t most = smaller(p->items_per_chunk, p->items - first);
    return p->offsets ? last_at_most(p->offsets + first, most + 1, p->offsets[first] + p->elements_per_chunk)
                      : most;
}

static int64_t place_arrays(pipeline *p, array_flow flow, int64_t offset) {
    for (pipeline_array *array = p->arrays; array < p->arrays + p->array_count; array++) {
        if (is_staged(array) && array->flow == flow) {
            array->offset = offset;
            offset += round_up(bytes_for(array, p->items_per_chunk, p->elements_per_chunk), ARRAY_ALIGNMENT);
        }
    }
    return offset;
}

void optgpu_pipeline_plan(pipeline *p) {
    size_chunks(p);
    p->control_offset = place_arrays(p, FLOW_IN, 0);
    p->upload_bytes =
        place_arrays(p, FLOW_BOTH, p->control_offset + round_up(p->control_bytes, ARRAY_ALIGNMENT));
    p->buffer_bytes = place_arrays(p, FLOW_OUT, p->upload_bytes);
}

static int64_t bytes_before(const pipeline_chunk *chunk, const pipeline_array *array) {
    return array->ragged ? chunk->owner->offsets[chunk->first] * array->item_bytes
                         : chunk->first * array->stride_bytes;
}

int64_t optgpu_chunk_address(const pipeline_chunk *chunk, int array) {
    const pipeline_array *wanted = &chunk->owner->arrays[array];
    if (!wanted->base)
        return 0;
    const char *first =
        wanted->on_device ? wanted->base + bytes_before(chunk, wanted) : chunk->device + wanted->offset;
    return integer_address(first) - (wanted->ragged ? bytes_before(chunk, wanted) : 0);
}

static void move_share(const pipeline_chunk *chunk, const pipeline_array *array, bool pack) {
    const int64_t bytes = bytes_for(array, chunk->count, elements_of(chunk->owner, chunk->first, chunk->count));
    const bool has_gaps = array->stride_bytes != array->item_bytes;
    const host_matrices items = {.base = array->base + bytes_before(chunk, array),
                                 .column_bytes = has_gaps ? array->item_bytes : bytes,
                                 .columns = 1,
                                 .items = has_gaps ? chunk->count : 1,
                                 .item_step = array->stride_bytes};
    optgpu_pack_share(optgpu_pack_matrices, &items, pack, chunk->pinned + array->offset, 0, bytes);
}

/* One core copies several times slower than the link. */
static void move_chunk(const pipeline_chunk *chunk, bool pack) {
    const pipeline *p = chunk->owner;
    const int threads = (int)clamped(p->buffer_bytes / BYTES_PER_COPY_THREAD, 1, p->host_threads);
#pragma omp parallel num_threads(threads) if (threads > 1)
    for (const pipeline_array *array = p->arrays; array < p->arrays + p->array_count; array++)
        if (is_staged(array) && array->flow != (pack ? FLOW_OUT : FLOW_IN))
            move_share(chunk, array, pack);
}

static optgpu_status open_slot(const pipeline *p, transfer_slot *slot, pipeline_chunk *chunk) {
    gpu_session *session = p->session;
    void *device = NULL;
    TRY(optgpu_pool_take(&session->pool, p->buffer_bytes, &device));
    chunk->device = device;
    TRY(optgpu_session_reserve_slot(session, slot, p->buffer_bytes));
    chunk->stream = slot == session->slots ? session->stream : slot->stream;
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
    if (!p->collect || p->collect(p->user, chunk, chunk->pinned + p->control_offset))
        move_chunk(chunk, false);
    chunk->count = 0;
    return OPTGPU_OK;
}

static optgpu_status run_chunks(const pipeline *p, pipeline_chunk *chunks) {
    const int slots = (int)smaller(divide_up(p->items, p->items_per_chunk), TRANSFER_SLOTS);
    for (int i = 0; i < slots; i++)
        TRY(open_slot(p, &p->session->slots[i], &chunks[i]));
    int64_t sent = 0;
    for (int64_t turn = 0, idle_turns = 0; idle_turns < slots; turn++) {
        pipeline_chunk *chunk = &chunks[turn % slots];
        if (chunk->count > 0)
            TRY(receive_chunk(chunk));
        if (sent == p->items || (p->stopped && *p->stopped)) {
            idle_turns++;
            continue;
        }
        chunk->first = sent;
        chunk->count = items_of_chunk(p, sent);
        sent += chunk->count;
        TRY(send_chunk(chunk));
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
