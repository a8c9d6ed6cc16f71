#include "gemm/gpu/repack.h"

#include "core/error.h"
#include "gemm/gpu/launch.h"

enum { RESIDENT_GROUPS = 4 };

optgpu_status optgpu_repack_input(gpu_session *gpu, product *p, int which, void **block) {
    const int64_t lines = which == OPERAND_A ? p->m : p->n;
    const int64_t rows = round_up(p->k, REPACK_TILE), columns = round_up(lines, REPACK_TILE);
    TRY(optgpu_pool_take(&gpu->pool, rows * columns * type_bytes(p->input), block));
    const product copy = {
        .input = p->input,
        .m = lines,
        .k = p->k,
        .operands = {[OPERAND_A] = p->operands[which], [OPERAND_C] = matrix_operand("copy", *block, rows, 0)},
        .transposes_a = which == OPERAND_A ? p->transposes_a : !p->transposes_b};
    p->operands[which] = copy.operands[OPERAND_C];
    matrix_launch launch;
    optgpu_start_launch(&launch, "gemm/kernel/repack.h", &copy, USUAL_THREADS);
    optgpu_builtin_define(&launch.kernel, "TILE", REPACK_TILE);
    launch.resident_groups = RESIDENT_GROUPS;
    return optgpu_launch(gpu, &launch, p->input, rows / REPACK_TILE * (columns / REPACK_TILE));
}
