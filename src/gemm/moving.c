#include "gemm/moving.h"

#include "core/error.h"

#include <stdlib.h>

enum { ALIGNMENT = 256 };

host_matrices optgpu_host_part(const movable_array *array) {
    const operand *from = array->at;
    if (!from->base || from->on_device)
        return (host_matrices){0};
    const int64_t bytes = array->element_bytes;
    host_matrices host = {.base = from->base,
                          .column_bytes = array->shape.rows * bytes,
                          .columns = array->shape.columns,
                          .items = from->stride == 0 ? 1 : array->items,
                          .column_step = (array->shape.columns > 1 ? from->ld : array->shape.rows) * bytes,
                          .item_step = array->items > 1 ? from->stride * bytes : 0,
                          .element_bytes = bytes,
                          .is_upper = array->part == PART_UPPER,
                          .is_lower = array->part == PART_LOWER};
    /* What has no gaps is copied in one piece. */
    if (array->part == PART_WHOLE && host.column_step == host.column_bytes) {
        host.column_bytes *= host.columns;
        host.columns = 1;
        if (host.item_step == host.column_bytes) {
            host.column_bytes *= host.items;
            host.items = 1;
        }
    }
    return host;
}

void optgpu_point_to_packed(const movable_array *array, char *device) {
    operand *moved = array->at;
    moved->base = device;
    moved->ld = array->shape.rows;
    moved->stride = moved->stride == 0 ? 0 : array->shape.rows * array->shape.columns;
    moved->on_device = true;
}

int64_t optgpu_staged_bytes(const movable_call *movable) {
    int64_t bytes = 0;
    for (int i = 0; i < movable->array_count; i++) {
        const host_matrices host = optgpu_host_part(&movable->arrays[i]);
        bytes += round_up(packed_bytes(&host), ALIGNMENT);
    }
    return bytes;
}

static optgpu_status compute_staged(gpu_session *gpu, const movable_call *movable, char *block, void **copies) {
    host_matrices hosts[MOST_MOVABLE_ARRAYS];
    int64_t used = 0;
    for (int i = 0; i < movable->array_count; i++) {
        const movable_array *array = &movable->arrays[i];
        hosts[i] = optgpu_host_part(array);
        const int64_t bytes = packed_bytes(&hosts[i]);
        if (!hosts[i].base)
            continue;
        if (block)
            copies[i] = block + used;
        else
            TRY(optgpu_pool_take(&gpu->pool, bytes, &copies[i]));
        used += round_up(bytes, ALIGNMENT);
        if (array->is_read)
            TRY(optgpu_upload(gpu, copies[i], bytes, optgpu_pack_matrices, &hosts[i]));
        optgpu_point_to_packed(array, copies[i]);
    }
    TRY(movable->compute(gpu, movable->call));
    for (int i = 0; i < movable->array_count; i++)
        if (copies[i] && movable->arrays[i].is_written)
            TRY(optgpu_download(gpu, copies[i], packed_bytes(&hosts[i]), optgpu_pack_matrices, &hosts[i]));
    return used > 0 ? optgpu_session_wait(gpu) : OPTGPU_OK;
}

optgpu_status optgpu_compute_staged(gpu_session *gpu, const movable_call *movable, char *block) {
    void *copies[MOST_MOVABLE_ARRAYS] = {NULL};
    const optgpu_status status = compute_staged(gpu, movable, block, copies);
    for (int i = 0; !block && i < movable->array_count; i++)
        optgpu_pool_give_back(&gpu->pool, copies[i]);
    return status;
}

/* Points the array to a host copy of everything from its lowest address to its highest. */
static optgpu_status open_mirror(optgpu_context *ctx, const movable_array *array, char **mirror) {
    operand *moved = array->at;
    const int64_t last_column = (array->shape.columns - 1) * moved->ld;
    const int64_t lowest = smaller(last_column, 0) * array->element_bytes;
    const int64_t bytes =
        ((array->items - 1) * moved->stride + labs(last_column) + array->shape.rows) * array->element_bytes;
    *mirror = malloc((size_t)bytes);
    if (!*mirror)
        return FAIL_NO_MEMORY("a copy of a device array");
    if (array->is_read)
        TRY(optgpu_copy(ctx, *mirror, moved->base + lowest, bytes));
    moved->base = *mirror - lowest;
    moved->on_device = false;
    return OPTGPU_OK;
}

/* The gaps may hold other results, so only the output's own elements go back. */
static optgpu_status return_mirror(optgpu_context *ctx, host_matrices host, char *device) {
    for (int64_t item = 0; item < host.items; item++) {
        for (int64_t column = 0; column < host.columns; column++) {
            const byte_range own = owned_bytes(&host, column);
            const int64_t offset = item * host.item_step + column * host.column_step + own.begin;
            TRY(optgpu_copy(ctx, device + offset, host.base + offset, own.end - own.begin));
        }
    }
    return OPTGPU_OK;
}

static optgpu_status compute_mirrored(optgpu_context *ctx, const movable_call *movable, char **mirrors) {
    char *originals[MOST_MOVABLE_ARRAYS] = {NULL};
    for (int i = 0; i < movable->array_count; i++) {
        originals[i] = movable->arrays[i].at->base;
        if (movable->arrays[i].at->on_device)
            TRY(open_mirror(ctx, &movable->arrays[i], &mirrors[i]));
    }
    TRY(movable->compute(NULL, movable->call));
    for (int i = 0; i < movable->array_count; i++)
        if (mirrors[i] && movable->arrays[i].is_written)
            TRY(return_mirror(ctx, optgpu_host_part(&movable->arrays[i]), originals[i]));
    return OPTGPU_OK;
}

optgpu_status optgpu_compute_mirrored(optgpu_context *ctx, const movable_call *movable) {
    char *mirrors[MOST_MOVABLE_ARRAYS] = {NULL};
    const optgpu_status status = compute_mirrored(ctx, movable, mirrors);
    for (int i = 0; i < movable->array_count; i++)
        free(mirrors[i]);
    return status;
}
