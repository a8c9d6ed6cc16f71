/* Shapes the kernels that read a long matrix once: a row times a matrix, and the normal equations. */
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"

enum { COLUMNS_EACH = 4, FEWEST_STEPS = 16, SHORTEST_GRAM_STRETCH = 512, PACK_BYTES = 16 };

static optgpu_status launch_stretches(gpu_session *gpu, matrix_launch *launch, const product *p,
                                      int64_t groups) {
    return launch->args.splits > 1 ? optgpu_launch_in_parts(gpu, launch, p, groups)
                                   : optgpu_launch(gpu, launch, p->output, groups);
}

optgpu_status optgpu_queue_vector(gpu_session *gpu, const product *p) {
    matrix_launch launch;
    optgpu_start_launch(&launch, "gemm/kernel/vector.h", p, USUAL_THREADS);
    optgpu_builtin_define(&launch.kernel, "COLUMNS_EACH", smaller(COLUMNS_EACH, p->n == 1 ? 1 : COLUMNS_EACH));
    optgpu_builtin_define(&launch.kernel, "STEPS_IN_FLIGHT", TUNE("VS", 4));
    /* Neighbouring threads read neighbouring addresses. */
    const int64_t column_lanes =
        p->transposes_b ? power_of_two_for(divide_up(p->n, COLUMNS_EACH), TUNE("VC", 32)) : 1;
    const int64_t k_lanes = power_of_two_for(p->k / TUNE("VK", 8), USUAL_THREADS / column_lanes);
    const int64_t teams_per_group = USUAL_THREADS / (k_lanes * column_lanes);
    const int64_t teams = p->count * divide_up(p->n, COLUMNS_EACH * column_lanes);
    const int64_t wanted_teams = TUNE("VG", 24) * gpu->description.compute_units * teams_per_group;
    launch.args.column_lanes = column_lanes;
    launch.args.k_lanes = k_lanes;
    launch.resident_groups = TUNE("VR", 2);
    optgpu_split_k(&launch, smaller(wanted_teams / teams, p->k / (FEWEST_STEPS * k_lanes)), 16 * k_lanes);
    return launch_stretches(gpu, &launch, p, divide_up(teams * launch.args.splits, teams_per_group));
}

static bool is_aligned_for_packs(const product *p, int which) {
    const operand *input = &p->operands[which];
    const int64_t steps = (which == OPERAND_A && p->n > 1 ? input->ld : 0) | (p->count > 1 ? input->stride : 0);
    return ((uintptr_t)input->base | (uintptr_t)steps * (uintptr_t)type_bytes(p->input)) % PACK_BYTES == 0;
}

static void start_tensor_gram(matrix_launch *launch, const gpu_session *gpu, const product *p) {
    const int64_t fragments = divide_up(p->n, 8), warps = p->k < SHORTEST_GRAM_STRETCH ? 1 : TUNE("GW", 4);
    const bool loads_packs = p->transposes_a && is_aligned_for_packs(p, OPERAND_A) &&
                             is_aligned_for_packs(p, OPERAND_B) && TUNE("GP", 1);
    const int64_t load_bytes = loads_packs ? PACK_BYTES : larger(type_bytes(p->input), 4);
    optgpu_start_launch(launch, "gemm/kernel/tensor_gram.h", p, (int)(warps * gpu->description.subgroup_size));
    launch->resident_groups = TUNE("GR", fragments <= 2 ? 16 : fragments <= 4 ? 12 : 8) / warps;
    optgpu_builtin_define(&launch->kernel, "HINT", TUNE("GH", 0));
    optgpu_builtin_define(&launch->kernel, "MAP", TUNE("GM", 0));
    optgpu_builtin_define(&launch->kernel, "FOLDS", 8 / power_of_two_for(p->n, 8));
    optgpu_builtin_define(&launch->kernel, "FRAGMENTS", fragments);
    optgpu_builtin_define(&launch->kernel, "ROW_MAJOR", !p->transposes_a);
    optgpu_builtin_define(&launch->kernel, "ROWS_PER_LOAD",
                          loads_packs ? PACK_BYTES / type_bytes(p->input) : 1);
    optgpu_builtin_define(&launch->kernel, "LOADS",
                          power_of_two_for(INT32_MAX, TUNE("GB", 200) / ((fragments + 1) * load_bytes)));
}

optgpu_status optgpu_queue_gram(gpu_session *gpu, const product *p) {
    matrix_launch launch;
    if (gpu->description.has_fast_fp64_tensor_cores && !TUNE("PORTABLE", 0))
        start_tensor_gram(&launch, gpu, p);
    else {
        optgpu_start_launch(&launch, "gemm/kernel/gram.h", p, USUAL_THREADS);
        launch.resident_groups = TUNE("PR", 2);
    }
    const int64_t wanted_groups = TUNE("GG", 12) * gpu->description.compute_units;
    optgpu_split_k(&launch, smaller(wanted_groups / p->count, p->k / SHORTEST_GRAM_STRETCH),
                   SHORTEST_GRAM_STRETCH);
    return launch_stretches(gpu, &launch, p, p->count * launch.args.splits);
}
