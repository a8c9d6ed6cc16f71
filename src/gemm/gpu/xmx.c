#include "gemm/gpu/xmx.h"

/* An Xe-core needs several groups, since each waits for its own panels. */
enum { SUMS_PER_THREAD = 64, LARGE_SIDE = 2 * LISTED_SIDE, GROUPS_PER_CORE = 2 };

static int threads_for(int side) { return side * side / SUMS_PER_THREAD; }

bool optgpu_xmx_takes(const device_description *device, optgpu_type input) {
    return device->has_xmx && device->matrix_tiles[input].k > 0;
}

/* The large tile reads memory half as often. */
int optgpu_xmx_side(const device_description *device, const product *p) {
    const int64_t whole_tiles = (p->m / LARGE_SIDE) * (p->n / LARGE_SIDE) * p->count;
    return smaller(p->m, p->n) >= 2 * LARGE_SIDE && whole_tiles >= GROUPS_PER_CORE * device->compute_units &&
                   threads_for(LARGE_SIDE) <= device->largest_group
               ? LARGE_SIDE
               : LISTED_SIDE;
}

void optgpu_start_xmx(matrix_launch *launch, const product *p, int side) {
    optgpu_start_launch(launch, "gemm/kernel/xmx.h", p, threads_for(side));
    optgpu_builtin_define(&launch->kernel, "TILE", side);
}
