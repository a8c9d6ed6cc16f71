#include "gemm/sparse/gpu.h"

#include "core/error.h"
#include "gemm/gpu/launch.h"
#include "gemm/gpu/repack.h"
#include "gemm/sparse/matrix.h"

extern const char optgpu_sparse_rows_text[], optgpu_sparse_tensor_text[];

enum { WARPS = 4, THREADS = 32 * WARPS, ROWS_RESIDENT_GROUPS = 4, TENSOR_RESIDENT_GROUPS = 2 };

/* As kernel/sparse_tensor.h names them, but a stage's depth is in bytes of B. */
typedef struct {
    int row_tiles, column_tiles, stage_bytes;
} tensor_shape;

static void start(matrix_launch *launch, const char *text, const product *p, bool has_c_by_rows) {
    optgpu_start_launch(launch, NULL, p, THREADS);
    launch->kernel.text = text;
    launch->args.c = optgpu_operand_view(&p->operands[OPERAND_C], has_c_by_rows);
}

static optgpu_status queue_rows(gpu_session *gpu, const product *p, bool has_c_by_rows) {
    const int64_t columns = p->n <= 8 ? 4 : 32;
    matrix_launch launch;
    start(&launch, optgpu_sparse_rows_text, p, has_c_by_rows);
    optgpu_builtin_define(&launch.kernel, "COLUMNS", columns);
    launch.resident_groups = ROWS_RESIDENT_GROUPS;
    return optgpu_launch(gpu, &launch, p->output, divide_up(p->m, THREADS) * divide_up(p->n, columns));
}

static int64_t group_count(const product *p, tensor_shape shape) {
    return divide_up(p->m, WARPS * shape.row_tiles * TILE_ROWS) * divide_up(p->n, shape.column_tiles * 8);
}

/* A thin product is bound by reading A, and needs deep stages to keep enough of it on its way. */
static tensor_shape choose_shape(const gpu_session *gpu, const product *p) {
    static const tensor_shape large = {4, 8, 128}, medium = {1, 8, 256}, thin = {1, 2, 512};
    return p->n <= 32 ? thin : group_count(p, large) >= gpu->description.compute_units ? large : medium;
}

static optgpu_status queue_tensor(gpu_session *gpu, const product *p, bool has_c_by_rows) {
    const tensor_shape shape = choose_shape(gpu, p);
    matrix_launch launch;
    start(&launch, optgpu_sparse_tensor_text, p, has_c_by_rows);
    optgpu_builtin_define(&launch.kernel, "IS_INTEGER", p->input == OPTGPU_I8);
    optgpu_builtin_define(&launch.kernel, "ROW_TILES", shape.row_tiles);
    optgpu_builtin_define(&launch.kernel, "COLUMN_TILES", shape.column_tiles);
    optgpu_builtin_define(&launch.kernel, "DEPTH_TILES",
                          shape.stage_bytes / (TILE_DEPTH * type_bytes(p->input)));
    launch.resident_groups = TENSOR_RESIDENT_GROUPS;
    return optgpu_launch(gpu, &launch, p->output, group_count(p, shape));
}

optgpu_status optgpu_queue_sparse(gpu_session *gpu, product p, bool has_c_by_rows) {
    if (!has_sparse_tensor_cores(gpu, p.input))
        return queue_rows(gpu, &p, has_c_by_rows);
    const matrix_view b = optgpu_right_factor(&p);
    void *copy = NULL;
    optgpu_status status = OPTGPU_OK;
    if (b.row_step != 1 || !starts_are_aligned(&p, b, p.n > 1 ? b.column_step : 0, PACK_BYTES)) {
        status = optgpu_repack_input(gpu, &p, OPERAND_B, &copy);
        p.transposes_b = false;
    }
    if (status == OPTGPU_OK)
        status = queue_tensor(gpu, &p, has_c_by_rows);
    optgpu_pool_give_back(&gpu->pool, copy);
    return status;
}
