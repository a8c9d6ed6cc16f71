/* Shapes the kernels that compute a tile with each group. */
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"
#include "gemm/gpu/xmx.h"

enum { PANEL = 16, SHORTEST_STRETCH = 32 * PANEL, GROUPS_PER_UNIT = 4, RESIDENT_THREADS = 512 };

enum { TENSOR_PANEL = 32, TENSOR_WARPS = 4, TENSOR_RESIDENT_GROUPS = 5 };

typedef struct {
    int side, thread_side;
} tile_shape;

static int64_t tile_count(const product *p, int64_t side) {
    return divide_up(p->m, side) * divide_up(p->n, side) * p->count;
}

static bool fits_device(const device_description *device, const product *p, tile_shape shape) {
    return shape.thread_side * shape.thread_side <= device->largest_group &&
           2 * PANEL * (shape.side + 1) * type_bytes(sum_type(p->input)) <= device->local_memory_bytes;
}

/* A larger tile reads memory less often, but wastes more at the edges and leaves fewer groups. The largest
 * needs the registers that only subgroups of 32 have, and for doubles more than that. */
static tile_shape choose_tile(const device_description *device, const product *p) {
    static const tile_shape large = {128, 16}, medium = {LISTED_SIDE, 16}, small = {32, 8};
    if (optgpu_xmx_takes(device, p->input))
        return (tile_shape){.side = optgpu_xmx_side(device, p)};
    const int64_t shorter = smaller(p->m, p->n), splits = divide_up(p->k, SHORTEST_STRETCH);
    if (device->subgroup_size >= 32 && p->input != OPTGPU_F64 && shorter >= 4 * large.side &&
        tile_count(p, large.side) >= device->compute_units && fits_device(device, p, large))
        return large;
    const bool fills_device = tile_count(p, medium.side) >= divide_up(device->compute_units, splits);
    return shorter > small.side && fills_device && fits_device(device, p, medium) ? medium : small;
}

static void start_tiled(matrix_launch *launch, const product *p, tile_shape shape) {
    optgpu_start_launch(launch, "gemm/kernel/tiled.h", p, shape.thread_side * shape.thread_side);
    optgpu_builtin_define(&launch->kernel, "TILE", shape.side);
    optgpu_builtin_define(&launch->kernel, "THREAD_SIDE", shape.thread_side);
    optgpu_builtin_define(&launch->kernel, "PANEL", PANEL);
    launch->resident_groups = RESIDENT_THREADS / launch->threads;
}

bool optgpu_has_tensor_tiles(const device_description *device, optgpu_type input) {
    return device->has_fast_fp64_tensor_cores && type_bytes(input) >= 4;
}

static void start_tensor_tiles(matrix_launch *launch, const gpu_session *gpu, const product *p, bool listed) {
    optgpu_start_launch(launch, "gemm/kernel/tensor_tile.h", p,
                        TENSOR_WARPS * (int)gpu->description.subgroup_size);
    optgpu_builtin_define(&launch->kernel, "TILE", LISTED_SIDE);
    optgpu_builtin_define(&launch->kernel, "PANEL", TENSOR_PANEL);
    optgpu_builtin_define(&launch->kernel, "LISTED", listed);
    optgpu_builtin_define(&launch->kernel, "A_TRANSPOSED", p->transposes_a);
    optgpu_builtin_define(&launch->kernel, "B_TRANSPOSED", p->transposes_b);
    launch->resident_groups = TENSOR_RESIDENT_GROUPS;
}

optgpu_status optgpu_queue_tensor_tiles(gpu_session *gpu, const product *p) {
    matrix_launch launch;
    start_tensor_tiles(&launch, gpu, p, false);
    return optgpu_launch(gpu, &launch, p->output, p->count);
}

optgpu_status optgpu_queue_tiled(gpu_session *gpu, const product *p) {
    const tile_shape shape = choose_tile(&gpu->description, p);
    const int64_t tiles = tile_count(p, shape.side);
    matrix_launch launch;
    if (optgpu_xmx_takes(&gpu->description, p->input))
        optgpu_start_xmx(&launch, p, shape.side);
    else
        start_tiled(&launch, p, shape);
    optgpu_split_k(&launch,
                   smaller(GROUPS_PER_UNIT * gpu->description.compute_units / tiles, p->k / SHORTEST_STRETCH),
                   PANEL);
    return launch.args.splits > 1 || p->is_symmetric
               ? optgpu_launch_in_parts(gpu, &launch, p, tiles * launch.args.splits)
               : optgpu_launch(gpu, &launch, p->output, tiles);
}

optgpu_status optgpu_queue_tile_list(gpu_session *gpu, const product *common, const void *tiles,
                                     int64_t count) {
    matrix_launch launch;
    if (optgpu_has_tensor_tiles(&gpu->description, common->input))
        start_tensor_tiles(&launch, gpu, common, true);
    else if (optgpu_xmx_takes(&gpu->description, common->input))
        optgpu_start_xmx(&launch, common, LISTED_SIDE);
    else
        start_tiled(&launch, common, (tile_shape){LISTED_SIDE, 16});
    launch.args.tiles = integer_address(tiles);
    launch.args.a.row_step = !common->transposes_a;
    launch.args.b.column_step = common->transposes_b;
    return optgpu_launch(gpu, &launch, common->output, count);
}
