#include "gemm/composed/units.h"
#include "gemm/gpu/launch.h"
#include "nn/attention.h"

#include <float.h>

extern const char optgpu_fused_attention_text[];

enum { LARGEST_FUSED_HEAD = 128, BLOCK_KEYS = 64, TILE_QUERIES = 16, FEWEST_WARPS = 4, WARP = 32 };

/* With the registers that a thread needs, a multiprocessor holds no more. */
enum { RESIDENT_WARPS = 8 };

/* The kernel counts positions and groups in ints, and multiplies the scale by log2(e). */
#define MOST_POSITIONS ((int64_t)1 << 30)
#define LEAST_SCALE FLT_MIN
#define MOST_SCALE (FLT_MAX / 2)

bool optgpu_can_fuse_attention(const gpu_session *gpu, const attention *work) {
    const attention_arguments *args = &work->args;
    const int64_t bytes = type_bytes(work->type);
    return has_fragment_kernels(gpu) && bytes == 2 && args->head_size <= LARGEST_FUSED_HEAD &&

           (args->q | args->k | args->v | args->out | args->head_size * bytes) % PACK_BYTES == 0 &&
           larger(args->keys, work->batch * args->heads * args->queries) <= MOST_POSITIONS &&
           args->scale >= LEAST_SCALE && args->scale <= MOST_SCALE;
}

optgpu_status optgpu_queue_fused_attention(gpu_session *gpu, const attention *work) {
    attention_arguments args = work->args;
    const int64_t head = round_up(args.head_size, 16), heads = work->batch * args.heads;
    /* Twice the queries in a group halve its reading of K and V. Two tiles to a warp also halve the reading of
     * local memory, but a wide head leaves no registers for that. */
    const int64_t fewest_queries = FEWEST_WARPS * TILE_QUERIES;
    const bool doubles = args.queries > fewest_queries &&
                         heads * divide_up(args.queries, 2 * fewest_queries) >= gpu->description.compute_units;
    const int64_t tiles = doubles && head <= 64 ? 2 : 1, warps = FEWEST_WARPS * (doubles && head > 64 ? 2 : 1);
    builtin_kernel kernel = {.text = optgpu_fused_attention_text, .entry = "attend"};
    optgpu_builtin_define(&kernel, "REAL_BITS", 32);
    optgpu_builtin_define_type(&kernel, "ELEMENT", work->type);
    optgpu_builtin_define(&kernel, "HEAD", head);
    optgpu_builtin_define(&kernel, "KEYS", BLOCK_KEYS);
    optgpu_builtin_define(&kernel, "TILES", tiles);
    optgpu_builtin_define(&kernel, "THREADS", warps * WARP);
    optgpu_builtin_define(&kernel, "RESIDENT_GROUPS", RESIDENT_WARPS / warps);
    return optgpu_builtin_launch(
        gpu, gpu->stream, &kernel,
        (kernel_launch){.groups = heads * divide_up(args.queries, warps * tiles * TILE_QUERIES),
                        .threads = (int)warps * WARP,
                        .argument = &args,
                        .argument_bytes = sizeof args});
}
