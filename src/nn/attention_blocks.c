/* Attention by blocks of heads, queries and keys. A block's scores are one batched product and its weighted
 * values another, with a running softmax between them. */
#include "gemm/gpu/launch.h"
#include "nn/attention.h"
#include "nn/cpu.h"
#include "nn/kernel/divide_sums.h"

extern const char optgpu_softmax_text[];

enum { BLOCK_KEYS = 1024, KEYS_PER_THREAD = 8, LD_UNIT = 8, ALIGNMENT = 256, PARTS = 4 };

#define GPU_WORKSPACE (512 * MIB)
#define CPU_WORKSPACE (8 * MIB)

/* Heads at equal distances, and some of their queries. */
typedef struct {
    int64_t q_offset, k_offset, q_step, k_step, items;
    int64_t first_query, queries;
} head_block;

/* Each has a slot for every query of a block. */
typedef struct {
    char *scores, *weights, *sums, *states;
    int64_t ld;
} workspace;

static optgpu_status weigh(gpu_session *gpu, optgpu_type type, softmax_arguments args) {
    const int64_t rows = args.items * args.queries;
    if (gpu) {
        builtin_kernel kernel = {.text = optgpu_softmax_text};
        optgpu_builtin_define(&kernel, "EACH", KEYS_PER_THREAD);
        const int64_t team = power_of_two_for(divide_up(args.ld, KEYS_PER_THREAD), BLOCK_KEYS);
        return optgpu_launch_teams(gpu, &kernel, type, team, rows, &args, sizeof args);
    }
    const row_functions *functions = best_row_functions();
#pragma omp parallel for schedule(static, 16) if (rows * args.keys >= FEWEST_ELEMENTS_FOR_THREADS)
    for (int64_t row = 0; row < rows; row++)
        functions->softmax(&args, format_of(type), row);
    return OPTGPU_OK;
}

/* Under a mask the first queries may see none of the block's keys, and are left out. */
static optgpu_status add_keys(gpu_session *gpu, const attention *work, const head_block *block,
                              const workspace *room, int64_t first_key, int64_t keys) {
    const attention_arguments *args = &work->args;
    const int64_t bytes = type_bytes(work->type), size = args->head_size, ld = room->ld;
    const int64_t reach = block->first_query + args->reach - first_key, skipped = larger(-reach, 0);
    const int64_t q_offset = (block->q_offset + (block->first_query + skipped) * args->position_step) * bytes;
    const int64_t k_offset = (block->k_offset + first_key * args->position_step) * bytes;
    product p = {
        .input = work->type,
        .output = OPTGPU_F32,
        .m = keys,
        .n = block->queries - skipped,
        .k = size,
        .count = block->items,
        .alpha = (double)args->scale,
        .operands = {matrix_operand("k", host_pointer(args->k + k_offset), args->position_step, block->k_step),
                     matrix_operand("q", host_pointer(args->q + q_offset), args->position_step, block->q_step),
                     matrix_operand("scores", (float *)(void *)room->scores + skipped * ld, ld,
                                    block->queries * ld)},
        .transposes_a = true};
    TRY(optgpu_multiply_in_layer(gpu, p));
    TRY(weigh(gpu, work->type,
              (softmax_arguments){.items = block->items,
                                  .slots = block->queries,
                                  .first = skipped,
                                  .queries = p.n,
                                  .keys = keys,
                                  .reach = reach,
                                  .head_size = size,
                                  .is_first_block = first_key == 0,
                                  .scores = integer_address(room->scores),
                                  .weights = integer_address(room->weights),
                                  .ld = ld,
                                  .sums = integer_address(room->sums),
                                  .states = integer_address(room->states)}));
    p.m = size, p.k = keys;
    p.alpha = 1, p.beta = first_key > 0;
    p.transposes_a = false;
    p.operands[OPERAND_A].base = host_pointer(args->v + k_offset);
    p.operands[OPERAND_B] =
        matrix_operand("weights", room->weights + skipped * ld * bytes, ld, block->queries * ld);
    p.operands[OPERAND_C] =
        matrix_operand("sums", (float *)(void *)room->sums + skipped * size, size, block->queries * size);
    return optgpu_multiply_in_layer(gpu, p);
}

static optgpu_status attend_block(gpu_session *gpu, const attention *work, const head_block *block,
                                  const workspace *room) {
    const attention_arguments *args = &work->args;
    const int64_t end = smaller(args->keys, block->first_query + block->queries + args->reach);
    for (int64_t key = 0; key < end; key += BLOCK_KEYS)
        TRY(add_keys(gpu, work, block, room, key, smaller(BLOCK_KEYS, end - key)));
    const int64_t offset = block->q_offset + block->first_query * args->position_step;
    return run_divide_sums(gpu,
                           (divide_sums_arguments){.count = block->items * block->queries * args->head_size,
                                                   .sums = integer_address(room->sums),
                                                   .states = integer_address(room->states),
                                                   .queries = block->queries,
                                                   .head_size = args->head_size,
                                                   .out = args->out + offset * type_bytes(work->type),
                                                   .format = format_of(work->type),
                                                   .position_step = args->position_step,
                                                   .item_step = block->q_step});
}

/* A product has one stride, so it runs along the batch or the heads, whichever is longer. */
static optgpu_status attend_all(gpu_session *gpu, const attention *work, const workspace *room, int64_t items,
                                int64_t queries) {
    const attention_arguments *args = &work->args;
    const bool runs_along_batch = work->batch >= args->heads;
    const int64_t length = larger(work->batch, args->heads);
    head_block block = {.q_step = runs_along_batch ? args->q_batch_step : args->head_size,
                        .k_step = runs_along_batch ? args->k_batch_step : args->head_size};
    for (int64_t across = 0; across < smaller(work->batch, args->heads); across++) {
        for (int64_t along = 0; along < length; along += items) {
            const int64_t entry = runs_along_batch ? along : across, head = runs_along_batch ? across : along;
            block.q_offset = entry * args->q_batch_step + head * args->head_size;
            block.k_offset = entry * args->k_batch_step + head * args->head_size;
            block.items = smaller(items, length - along);
            for (block.first_query = 0; block.first_query < args->queries; block.first_query += queries) {
                block.queries = smaller(queries, args->queries - block.first_query);
                TRY(attend_block(gpu, work, &block, room));
            }
        }
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_attend_by_blocks(gpu_session *gpu, const attention *work) {
    const attention_arguments *args = &work->args;
    const int64_t ld = round_up(smaller(args->keys, BLOCK_KEYS), LD_UNIT), float_bytes = type_bytes(OPTGPU_F32);
    const int64_t narrow_bytes = type_bytes(work->type) < float_bytes ? ld * type_bytes(work->type) : 0;
    const int64_t slot_bytes =
        (ld + args->head_size) * float_bytes + narrow_bytes + (int64_t)sizeof(running_softmax);
    const int64_t limit = workspace_limit(gpu, GPU_WORKSPACE, CPU_WORKSPACE) - PARTS * ALIGNMENT;
    const int64_t most_slots = larger(limit / slot_bytes, 1);
    const int64_t queries = even_part(args->queries, most_slots);
    const int64_t items = even_part(larger(work->batch, args->heads), most_slots / queries),
                  slots = items * queries;
    void *memory = NULL;
    TRY(optgpu_take_workspace(gpu, slots * slot_bytes + PARTS * ALIGNMENT, &memory));
    workspace room = {.scores = memory, .ld = ld};
    room.sums = room.scores + round_up(slots * ld * float_bytes, ALIGNMENT);
    room.states = room.sums + round_up(slots * args->head_size * float_bytes, ALIGNMENT);
    room.weights = narrow_bytes ? room.states + round_up(slots * (int64_t)sizeof(running_softmax), ALIGNMENT)
                                : room.scores;
    const optgpu_status status = attend_all(gpu, work, &room, items, queries);
    optgpu_return_workspace(gpu, memory);
    return status;
}
