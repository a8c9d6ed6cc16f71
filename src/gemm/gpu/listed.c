/* Cuts the items of a list into tiles, and sends those to the device while it computes the earlier ones. Small
 * host matrices travel with them. A large item is computed on its own. */
#include "gemm/gpu/listed.h"

#include "core/error.h"
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"
#include "gemm/moving.h"
#include "gemm/run.h"

#include <stdlib.h>

#define LARGEST_REGION (4 * MIB)

/* Beyond this a launch of its own costs an item little, and one group would take long over a tile. */
#define MOST_MULTIPLICATIONS 0x1p24
enum { DEEPEST_TILE = 2048, ALIGNMENT = 16 };
/* The first launch has a third of the items, within these limits. */
enum { FEWEST_FIRST_TILES = 2048, MOST_FIRST_TILES = 16384 };

/* The pinned buffer and its twin on the device each have these, of equal size. */
enum { REGION_TILES, REGION_INPUTS, REGION_RESULTS, REGION_COUNT };

typedef struct {
    host_matrices host;
    int64_t offset;
} awaited_result;

typedef struct {
    gpu_session *gpu;
    const product *common;
    void *copy_stream; /* not the kernels', so that copies overlap them */
    char *pinned, *device;
    int64_t region_bytes;
    int64_t filled[REGION_COUNT], sent[REGION_COUNT]; /* in bytes */
    int64_t tiles_per_launch;
    awaited_result *awaited; /* room for one for each tile */
    int64_t awaited_count;
} tile_sender;

static optgpu_status copy(const tile_sender *s, char *to, const char *from, int64_t offset, int64_t bytes) {
    return bytes == 0
               ? OPTGPU_OK
               : s->gpu->backend->copy(s->gpu->device, s->copy_stream, to + offset, from + offset, bytes);
}

static optgpu_status wait_for_copies(const tile_sender *s) {
    return s->gpu->backend->synchronize(s->gpu->device, s->copy_stream);
}

static int64_t unsent_tiles(const tile_sender *s) {
    return (s->filled[REGION_TILES] - s->sent[REGION_TILES]) / (int64_t)sizeof(listed_tile);
}

/* Launches grow, so that the device starts early and is then interrupted seldom. */
static optgpu_status send_tiles(tile_sender *s) {
    const int64_t count = unsent_tiles(s);
    const char *tiles = s->device + s->sent[REGION_TILES];
    if (count == 0)
        return OPTGPU_OK;
    for (int region = 0; region < REGION_COUNT; region++) {
        TRY(copy(s, s->device, s->pinned, region * s->region_bytes + s->sent[region],
                 s->filled[region] - s->sent[region]));
        s->sent[region] = s->filled[region];
    }
    s->tiles_per_launch = smaller(4 * s->tiles_per_launch, s->region_bytes);
    TRY(wait_for_copies(s));
    return optgpu_queue_tile_list(s->gpu, s->common, tiles, count);
}

static optgpu_status drain(tile_sender *s) {
    TRY(send_tiles(s));
    TRY(optgpu_session_wait(s->gpu));
    if (s->awaited_count > 0) {
        TRY(copy(s, s->pinned, s->device, REGION_RESULTS * s->region_bytes, s->filled[REGION_RESULTS]));
        TRY(wait_for_copies(s));
    }
    for (const awaited_result *result = s->awaited; result < s->awaited + s->awaited_count; result++)
        optgpu_pack_matrices(&result->host, false, s->pinned + result->offset, 0, packed_bytes(&result->host));
    for (int region = 0; region < REGION_COUNT; region++)
        s->filled[region] = s->sent[region] = 0;
    s->awaited_count = 0;
    return OPTGPU_OK;
}

static int64_t take_room(tile_sender *s, int region, int64_t bytes) {
    const int64_t offset = region * s->region_bytes + s->filled[region];
    s->filled[region] += round_up(bytes, ALIGNMENT);
    return offset;
}

static listed_tile *next_tiles(tile_sender *s, int64_t count) {
    return (listed_tile *)(void *)(s->pinned +
                                   take_room(s, REGION_TILES, count * (int64_t)sizeof(listed_tile)));
}

static void add_plain_items(tile_sender *s, const item_list *list, int64_t first, int64_t count) {
    listed_tile *tiles = next_tiles(s, count);
    const int threads = threads_for_items(count);
#pragma omp parallel for num_threads(threads) if (threads > 1)
    for (int64_t index = first; index < first + count; index++) {
        const int64_t at = index * list->step;
        tiles[index - first] = (listed_tile){integer_address(list->matrices[OPERAND_A][index]),
                                             integer_address(list->matrices[OPERAND_B][index]),
                                             integer_address(list->matrices[OPERAND_C][index]),
                                             (int)list->m[at],
                                             (int)list->n[at],
                                             (int)list->k[at],
                                             (int)list->lds[OPERAND_A][at],
                                             (int)list->lds[OPERAND_B][at],
                                             (int)list->lds[OPERAND_C][at],
                                             as_sum(s->common->input, list->alpha[at]),
                                             as_sum(s->common->input, list->beta[at])};
    }
}

static void add_tiles(tile_sender *s, const product *item) {
    for (int64_t column = 0; column < item->n; column += LISTED_SIDE) {
        const product panel =
            optgpu_product_slice(item, AXIS_N, column, smaller(LISTED_SIDE, item->n - column));
        for (int64_t row = 0; row < item->m; row += LISTED_SIDE) {
            const product p = optgpu_product_slice(&panel, AXIS_M, row, smaller(LISTED_SIDE, item->m - row));
            const operand *a = &p.operands[OPERAND_A], *b = &p.operands[OPERAND_B], *c = &p.operands[OPERAND_C];
            *next_tiles(s, 1) = (listed_tile){integer_address(a->base),
                                              integer_address(b->base),
                                              integer_address(c->base),
                                              (int)p.m,
                                              (int)p.n,
                                              (int)p.k,
                                              (int)a->ld,
                                              (int)b->ld,
                                              (int)c->ld,
                                              as_sum(p.input, p.alpha),
                                              as_sum(p.input, p.beta)};
        }
    }
}

static int region_of(int which) { return which == OPERAND_C ? REGION_RESULTS : REGION_INPUTS; }

static void pack_operand(tile_sender *s, int which, const movable_array *array, const host_matrices *host) {
    const int64_t offset = take_room(s, region_of(which), packed_bytes(host));
    if (array->is_read)
        optgpu_pack_matrices(host, true, s->pinned + offset, 0, packed_bytes(host));
    if (array->is_written)
        s->awaited[s->awaited_count++] = (awaited_result){*host, offset};
    optgpu_point_to_packed(array, s->device + offset);
}

static optgpu_status add_item(tile_sender *s, product *item) {
    int64_t needed[REGION_COUNT] = {divide_up(item->m, LISTED_SIDE) * divide_up(item->n, LISTED_SIDE) *
                                    (int64_t)sizeof(listed_tile)};
    movable_array arrays[OPERAND_C + 1];
    host_matrices hosts[OPERAND_C + 1];
    bool is_large = multiplications_per_item(item) > MOST_MULTIPLICATIONS || item->k > DEEPEST_TILE,
         is_full = false;
    for (int which = 0; which <= OPERAND_C; which++) {
        arrays[which] = movable_operand(item, which);
        hosts[which] = optgpu_host_part(&arrays[which]);
        needed[region_of(which)] += round_up(packed_bytes(&hosts[which]), ALIGNMENT);
        is_large |= item->operands[which].ld > INT32_MAX;
    }
    for (int region = 0; region < REGION_COUNT; region++) {
        is_large |= needed[region] > s->region_bytes;
        is_full |= s->filled[region] + needed[region] > s->region_bytes;
    }
    if (is_large)
        return optgpu_run_on_gpu(s->gpu, item);
    if (is_full)
        TRY(drain(s));
    for (int which = 0; which <= OPERAND_C; which++)
        if (hosts[which].base)
            pack_operand(s, which, &arrays[which], &hosts[which]);
    add_tiles(s, item);
    return OPTGPU_OK;
}

static optgpu_status send_list(tile_sender *s, item_list *list) {
    for (int64_t index = 0; index < list->count;) {
        const int64_t room = (s->region_bytes - s->filled[REGION_TILES]) / (int64_t)sizeof(listed_tile);
        const int64_t end = smaller(list->count, index + smaller(room, s->tiles_per_launch - unsent_tiles(s)));
        const int64_t plain = optgpu_skip_plain_items(list, index, end) - index;
        if (plain > 0) {
            add_plain_items(s, list, index, plain);
            index += plain;
        } else {
            product item;
            TRY(optgpu_list_item(list, index++, &item));
            TRY(is_empty(&item) ? OPTGPU_OK : add_item(s, &item));
        }
        if (unsent_tiles(s) >= s->tiles_per_launch)
            TRY(send_tiles(s));
    }
    return drain(s);
}

optgpu_status optgpu_run_list_on_gpu(gpu_session *gpu, item_list *list) {
    /* Large items are staged through the other slots. */
    transfer_slot *slot = &gpu->slots[TRANSFER_SLOTS - 1];
    const int64_t region_bytes =
        smaller(LARGEST_REGION, gpu->description.largest_allocation / REGION_COUNT / KIB * KIB);
    void *device = NULL;
    TRY(optgpu_session_reserve_slot(gpu, slot, REGION_COUNT * region_bytes));
    TRY(optgpu_pool_take(&gpu->pool, REGION_COUNT * region_bytes, &device));
    const int64_t most_awaited = smaller(list->count, region_bytes / (int64_t)sizeof(listed_tile));
    tile_sender sender = {.gpu = gpu,
                          .common = &list->common,
                          .copy_stream = slot->stream,
                          .pinned = slot->pinned,
                          .device = device,
                          .region_bytes = region_bytes,
                          .tiles_per_launch = clamped(list->count / 3, FEWEST_FIRST_TILES, MOST_FIRST_TILES),
                          .awaited = malloc((size_t)most_awaited * sizeof(awaited_result))};
    const optgpu_status status = sender.awaited ? send_list(&sender, list) : FAIL_NO_MEMORY("a batch");
    /* After a failure a copy may still be using the buffers. */
    if (status != OPTGPU_OK) {
        wait_for_copies(&sender);
        optgpu_session_wait(gpu);
    }
    free(sender.awaited);
    optgpu_pool_give_back(&gpu->pool, device);
    return status;
}
