/* Combines what the threads of a team have found. All end with the same bits, so they take the same decisions
 * without further talk.
 *
 * Within a subgroup they exchange values directly. A larger team is a whole group, whose subgroups then add
 * to a total in local memory, one after another. Every thread of the group passes every barrier. */
#ifndef OPTGPU_OPTIM_KERNEL_TEAM_H
#define OPTGPU_OPTIM_KERNEL_TEAM_H

#include "optim/iteration/loss.h"

#define TEAM_IS_GROUP (TEAM > SUBGROUP_SIZE)
#define NEIGHBOURS (TEAM_IS_GROUP ? SUBGROUP_SIZE : TEAM)
#define TRIED_SIZE (is_robust(LOSS) ? EVALUATION_SIZE(PARAMETERS) : SYSTEM_SIZE(PARAMETERS))
/* Room for an evaluation, or for the four findings of a survey. */
#define TEAM_SCRATCH (TEAM_IS_GROUP ? EVALUATION_SIZE(PARAMETERS) : 1)

INLINE int team_lane(void) { return (int)((unsigned)thread_in_group() % TEAM); }

/* Whether it holds for any thread that must stay in step with this one. */
INLINE bool any_in_step(bool condition) { return TEAM_IS_GROUP ? condition : subgroup_any(condition); }

INLINE real neighbours_sum(real value) {
#pragma unroll
    for (int mask = NEIGHBOURS / 2; mask > 0; mask /= 2)
        value += subgroup_read_xor(value, mask);
    return value;
}

/* Rotations depend on their order, so the triangles meet in the first thread, which hands the result on. */
INLINE void neighbours_merge_triangles(fit_progress *fit) {
    const int lane = (int)((unsigned)thread_in_group() % NEIGHBOURS);
    KEEP_ROLLED
    for (int distance = NEIGHBOURS / 2; distance > 0; distance /= 2) {
        KEEP_ROLLED
        for (int i = 0; i < PARAMETERS; i++) {
            triangle_get_row(PARAMETERS, fit->tried, i, fit->row);
            UNROLL_IN_KERNEL
            for (int j = 0; j <= PARAMETERS; j++)
                fit->row[j] = subgroup_read_xor(fit->row[j], distance);
            if (lane < distance)
                triangle_add_row(PARAMETERS, fit->tried, fit->row);
        }
    }
    UNROLL_IN_KERNEL
    for (int entry = 0; entry < AT(PARAMETERS, PARAMETERS); entry++)
        fit->tried[entry] = subgroup_read(fit->tried[entry], thread_in_group() - lane);
}

INLINE real sum_or_max(bool sums, real a, real b) { return sums ? a + b : real_max(a, b); }

/* The first `maxima` values become the team's largest, and the others its sums. */
INLINE void team_reduce(int count, int maxima, real *values, LOCAL real *total) {
#pragma unroll
    for (int k = 0; k < count; k++) {
#pragma unroll
        for (int mask = NEIGHBOURS / 2; mask > 0; mask /= 2)
            values[k] = sum_or_max(k >= maxima, values[k], subgroup_read_xor(values[k], mask));
    }
    if (!TEAM_IS_GROUP)
        return;
    KEEP_ROLLED
    for (int turn = 0; turn < TEAM; turn += SUBGROUP_SIZE) {
#pragma unroll
        for (int k = 0; k < count; k++)
            if (team_lane() == turn)
                total[k] = turn == 0 ? values[k] : sum_or_max(k >= maxima, total[k], values[k]);
        group_barrier();
    }
#pragma unroll
    for (int k = 0; k < count; k++)
        values[k] = total[k];
    group_barrier();
}

/* Adds the system in local memory to this thread's. */
INLINE void absorb(fit_progress *fit, bool careful, LOCAL const real *total) {
    const int n = PARAMETERS;
    UNROLL
    for (int entry = 0; entry < TRIED_SIZE; entry++)
        if (!careful || entry >= AT(n, n))
            fit->tried[entry] += total[entry];
    KEEP_ROLLED
    for (int i = 0; careful && i < n; i++) {
        UNROLL_IN_KERNEL
        for (int j = 0; j <= n; j++)
            fit->row[j] = j >= i ? total[AT(i, j)] : 0;
        triangle_add_row(n, fit->tried, fit->row);
    }
}

/* Combines the systems in `tried` of a group's subgroups. */
INLINE void group_combine(fit_progress *fit, bool careful, LOCAL real *total) {
    KEEP_ROLLED
    for (int turn = 0; turn < TEAM; turn += SUBGROUP_SIZE) {
        if (team_lane() == turn) {
            if (turn > 0)
                absorb(fit, careful, total);
            UNROLL
            for (int entry = 0; entry < TRIED_SIZE; entry++)
                total[entry] = fit->tried[entry];
        }
        group_barrier();
    }
    UNROLL
    for (int entry = 0; entry < TRIED_SIZE; entry++)
        fit->tried[entry] = total[entry];
    group_barrier();
}

#endif
