#include "optgpu/nn.h"

#include "gemm/run.h"
#include "nn/attention.h"

#include <float.h>
#include <math.h>

enum { Q, K, V, OUT };

/* A query's sums must fit in the workspace. */
enum { LARGEST_HEAD = 1 << 16 };

static optgpu_status attend(gpu_session *gpu, const composed_call *call) {
    attention work = *(const attention *)call->details;
    work.batch = call->items;
    work.args.q = integer_address(call->arrays[Q].at.base);
    work.args.k = integer_address(call->arrays[K].at.base);
    work.args.v = integer_address(call->arrays[V].at.base);
    work.args.out = integer_address(call->arrays[OUT].at.base);
    return optgpu_can_fuse_attention(gpu, &work) ? optgpu_queue_fused_attention(gpu, &work)
                                                 : optgpu_attend_by_blocks(gpu, &work);
}

static optgpu_status check_choices(optgpu_head_order order, optgpu_mask mask, double scale) {
    if (order != OPTGPU_HEADS_OUTER && order != OPTGPU_HEADS_INNER)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "order is %d, but must be OPTGPU_HEADS_OUTER or OPTGPU_HEADS_INNER", (int)order);
    if ((unsigned)mask > OPTGPU_MASK_CAUSAL_AT_END)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "mask is %d, and no optgpu_mask has that value", (int)mask);
    if (!islessequal(fabs(scale), (double)FLT_MAX))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "scale is %g, but must be a finite float", scale);
    return OPTGPU_OK;
}

optgpu_status optgpu_attention(optgpu_context *ctx, optgpu_type type, optgpu_head_order order, optgpu_mask mask,
                               int64_t batch, int64_t heads, int64_t queries, int64_t keys, int64_t head_size,
                               double scale, const void *q, const void *k, const void *v, void *out) {
    TRY(check_layer(ctx, type));
    TRY(check_choices(order, mask, scale));
    REQUIRE_NOT_NEGATIVE(batch);
    REQUIRE_NOT_NEGATIVE(heads);
    REQUIRE_NOT_NEGATIVE(queries);
    REQUIRE_NOT_NEGATIVE(keys);
    REQUIRE_NOT_NEGATIVE(head_size);
    if (head_size > LARGEST_HEAD)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "head_size is %" PRId64 ", but must be at most %d", head_size,
                    LARGEST_HEAD);
    if (batch == 0 || heads == 0 || queries == 0 || head_size == 0)
        return OPTGPU_OK;
    const int64_t fewest_keys = mask == OPTGPU_MASK_CAUSAL_AT_END ? queries : 1;
    if (keys < fewest_keys)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "keys is %" PRId64 ", but must be at least %" PRId64 " for each query to see one", keys,
                    fewest_keys);
    /* Outer heads are as good as entries of the batch. */
    const int64_t items = order == OPTGPU_HEADS_OUTER ? saturated_product(batch, heads) : batch;
    const int64_t inner_heads = order == OPTGPU_HEADS_OUTER ? 1 : heads;
    const int64_t position_step = saturated_product(inner_heads, head_size);
    const int64_t q_size = saturated_product(queries, position_step),
                  k_size = saturated_product(keys, position_step);
    const attention work = {.type = type,
                            .args = {.heads = inner_heads,
                                     .queries = queries,
                                     .keys = keys,
                                     .head_size = head_size,
                                     .reach = mask == OPTGPU_MASK_NONE     ? keys
                                              : mask == OPTGPU_MASK_CAUSAL ? 0
                                                                           : keys - queries,
                                     .position_step = position_step,
                                     .q_batch_step = q_size,
                                     .k_batch_step = k_size,
                                     .scale = (float)scale}};
    composed_call call = {.arrays = {[Q] = item_array("q", type, q, q_size, items, false),
                                     [K] = item_array("k", type, k, k_size, items, false),
                                     [V] = item_array("v", type, v, k_size, items, false),
                                     [OUT] = item_array("out", type, out, q_size, items, true)},
                          .items = items,
                          .suits_gpu = smaller(queries, keys) >= SHORTEST_SIDE_FOR_GPU &&
                                       2 * (double)items * (double)q_size * (double)keys >= LEAST_GAIN_FOR_GPU,
                          .compute = attend,
                          .details = &work};
    return optgpu_run_composed(ctx, &call);
}
