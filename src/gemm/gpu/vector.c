/* Shapes the kernel for a row times a matrix. */
#include "gemm/gpu/kernels.h"
#include "gemm/gpu/launch.h"

enum { COLUMNS_EACH = 4, MOST_COLUMN_LANES = 32, RUN_BYTES = 8, RESIDENT_GROUPS = 2, GROUPS_PER_UNIT = 24 };

/* A thread takes at least the first number of steps along k, and in a stretch of it the second. */
enum { FEWEST_STEPS = 8, STEPS_PER_STRETCH = 16 };

/* Single 16-bit loads cannot keep the memory busy. */
static int64_t run_of(const product *p) {
    const int64_t run = RUN_BYTES / type_bytes(p->input);
    const matrix_view row = optgpu_left_factor(p), matrix = optgpu_right_factor(p);
    return run > 2 && p->k % run == 0 && row.column_step == 1 && matrix.row_step == 1 &&
                   starts_are_aligned(p, row, 0, RUN_BYTES) &&
                   starts_are_aligned(p, matrix, p->n > 1 ? matrix.column_step : 0, RUN_BYTES)
               ? run
               : 1;
}

optgpu_status optgpu_queue_vector(gpu_session *gpu, const product *p) {
    const int64_t run = run_of(p), k = p->k / run;
    /* Neighbouring threads read neighbouring addresses. */
    const int64_t column_lanes =
        p->transposes_b ? power_of_two_for(divide_up(p->n, COLUMNS_EACH), MOST_COLUMN_LANES) : 1;
    const int64_t k_lanes = power_of_two_for(k / FEWEST_STEPS, USUAL_THREADS / column_lanes);
    const int64_t teams_per_group = USUAL_THREADS / (k_lanes * column_lanes);
    const int64_t teams = p->count * divide_up(p->n, COLUMNS_EACH * column_lanes);
    const int64_t wanted_teams = GROUPS_PER_UNIT * gpu->description.compute_units * teams_per_group;
    matrix_launch launch;
    optgpu_start_launch(&launch, "gemm/kernel/vector.h", p, USUAL_THREADS);
    optgpu_builtin_define(&launch.kernel, "COLUMNS_EACH", COLUMNS_EACH);
    optgpu_builtin_define(&launch.kernel, "RUN", run);
    launch.resident_groups = RESIDENT_GROUPS;
    launch.args.k = k;
    launch.args.column_lanes = column_lanes;
    launch.args.k_lanes = k_lanes;
    optgpu_split_k(&launch, smaller(wanted_teams / teams, k / (STEPS_PER_STRETCH * k_lanes)),
                   STEPS_PER_STRETCH * k_lanes);
    return optgpu_launch_stretches(gpu, &launch, p, divide_up(teams * launch.args.splits, teams_per_group));
}
