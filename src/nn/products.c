/* OpenBLAS's threads and OpenMP's each spin after their work, and slow the others down several times. So OpenMP
 * shares out tiles that are too small for OpenBLAS to use its own. */
#include "gemm/cpu/multiply.h"
#include "nn/layer.h"

#include <omp.h>

enum { TILE_ROWS = 64, TILE_COLUMNS = 48, TILE_DEPTH = 64 };

_Static_assert(TILE_ROWS *TILE_COLUMNS *TILE_DEPTH <= (int)MOST_FOR_ONE_THREAD, "a tile is for one thread");

static bool multiply_tile(const product *tile) {
    bool succeeded = true;
    for (int64_t k = 0; k < tile->k && succeeded; k += TILE_DEPTH) {
        const product part = optgpu_product_slice(tile, AXIS_K, k, smaller(TILE_DEPTH, tile->k - k));
        succeeded = optgpu_multiply_on_cpu(&part) == OPTGPU_OK;
    }
    return succeeded;
}

optgpu_status optgpu_multiply_in_layer(gpu_session *gpu, product p) {
    const int threads = (int)smaller(omp_get_max_threads(), MOST_BLAS_CALLERS);
    if (gpu || threads == 1 || optgpu_is_for_one_thread(&p))
        return optgpu_multiply_placed(gpu, p);
    const int64_t down = divide_up(p.m, TILE_ROWS), across = divide_up(p.n, TILE_COLUMNS);
    bool succeeded = true;
#pragma omp parallel for num_threads(threads) reduction(&& : succeeded)
    for (int64_t index = 0; index < p.count * down * across; index++) {
        const int64_t row = index % down * TILE_ROWS, column = index / down % across * TILE_COLUMNS;
        const product item = optgpu_product_slice(&p, AXIS_ITEMS, index / down / across, 1);
        const product rows = optgpu_product_slice(&item, AXIS_M, row, smaller(TILE_ROWS, p.m - row));
        const product tile = optgpu_product_slice(&rows, AXIS_N, column, smaller(TILE_COLUMNS, p.n - column));
        succeeded = succeeded && multiply_tile(&tile);
    }
    return succeeded ? OPTGPU_OK : FAIL_NO_MEMORY("a matrix product");
}
