/* Shapes the kernels that give the normal equations in one read. */
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"

enum {
    SHORTEST_STRETCH = 512,
    GROUPS_PER_UNIT = 12,
    SECTOR_BYTES = 32,
    SHIFTED_PACK_BYTES = 24,
    FRAGMENT_COLUMNS = 8,
    WARPS = 4
};

/* What the sums of a width leave room for: warps on a compute unit, and a thread's bytes in flight. */
typedef struct {
    int64_t warps, bytes;
} register_budget;

static register_budget budget_for(int64_t fragments) {
    if (fragments <= 4)
        return (register_budget){fragments <= 2 ? 16 : 12, 200};
    return (register_budget){8, 288};
}

static bool is_16_bit(const product *p) { return type_bytes(p->input) == 2; }

static void start_tensor_gram(matrix_launch *launch, const gpu_session *gpu, const product *p) {
    const matrix_view j = optgpu_right_factor(p), r = optgpu_operand_view(&p->operands[OPERAND_B], false);
    const bool is_column_major = p->transposes_a;
    const int64_t fragments = divide_up(p->n, FRAGMENT_COLUMNS), warps = p->k < SHORTEST_STRETCH ? 1 : WARPS;
    const bool is_aligned = starts_are_aligned(p, j, p->n > 1 ? j.column_step : 0, PACK_BYTES) &&
                            starts_are_aligned(p, r, 0, PACK_BYTES);
    /* Widening a pack takes registers, which the sums of a wide J need. */
    const bool loads_packs = is_column_major && (is_16_bit(p) || (is_aligned && fragments <= 4));
    const bool shifts_packs = loads_packs && !is_aligned;
    const int64_t load_bytes = shifts_packs && fragments > 5 ? SHIFTED_PACK_BYTES
                               : loads_packs                 ? PACK_BYTES
                                                             : larger(type_bytes(p->input), 4);
    const int64_t rows_per_load = loads_packs ? PACK_BYTES / type_bytes(p->input) : 1;
    const register_budget budget = budget_for(fragments);
    const int64_t loads = power_of_two_for(INT32_MAX, budget.bytes / ((fragments + 1) * load_bytes));
    optgpu_start_launch(launch, "gemm/kernel/tensor_gram.h", p, (int)(warps * gpu->description.subgroup_size));
    optgpu_builtin_define(&launch->kernel, "FRAGMENTS", fragments);
    optgpu_builtin_define(&launch->kernel, "FOLDS",
                          FRAGMENT_COLUMNS / power_of_two_for(p->n, FRAGMENT_COLUMNS));
    optgpu_builtin_define(&launch->kernel, "ROW_MAJOR", !is_column_major);
    optgpu_builtin_define(&launch->kernel, "ROWS_PER_LOAD", rows_per_load);
    optgpu_builtin_define(&launch->kernel, "SHIFTS_PACKS", shifts_packs);
    optgpu_builtin_define(&launch->kernel, "LOADS", loads);
    optgpu_builtin_define(&launch->kernel, "IS_16_BIT", is_16_bit(p));
    optgpu_builtin_define(&launch->kernel, "RUN",
                          is_column_major && !loads_packs && fragments > 1
                              ? smaller(loads, SECTOR_BYTES / type_bytes(p->input))
                              : 1);
    launch->resident_groups = budget.warps / warps;
}

optgpu_status optgpu_queue_gram(gpu_session *gpu, const product *p) {
    matrix_launch launch;
    const device_description *device = &gpu->description;
    const bool has_16_bit_tensor_cores = !device->has_xmx && device->matrix_tiles[OPTGPU_BF16].k > 0;
    if (is_16_bit(p) ? has_16_bit_tensor_cores : device->has_fast_fp64_tensor_cores) {
        start_tensor_gram(&launch, gpu, p);
    } else {
        optgpu_start_launch(&launch, "gemm/kernel/gram.h", p, USUAL_THREADS);
        launch.resident_groups = 2;
    }
    const int64_t wanted_groups = GROUPS_PER_UNIT * gpu->description.compute_units;
    optgpu_split_k(&launch, smaller(wanted_groups / p->count, p->k / SHORTEST_STRETCH), SHORTEST_STRETCH);
    return optgpu_launch_stretches(gpu, &launch, p, p->count * launch.args.splits);
}
