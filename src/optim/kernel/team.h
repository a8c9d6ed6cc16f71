/* Exchanges among the threads that share a fit. Each ends with the same bits in all of them, so they take
 * the same decisions without further talk. `scratch` holds a real for each thread of a large team. */
#ifndef OPTGPU_OPTIM_KERNEL_TEAM_H
#define OPTGPU_OPTIM_KERNEL_TEAM_H

#define TEAM_IS_GROUP (TEAM > SUBGROUP_SIZE)
#define TEAM_SCRATCH (TEAM_IS_GROUP ? TEAM : 1)

INLINE int team_lane(void) { return (int)((unsigned)thread_in_group() % TEAM); }

/* Whether it holds for any thread that must stay in step with this one. */
INLINE bool any_in_step(bool condition) { return TEAM_IS_GROUP ? condition : subgroup_any(condition); }

INLINE real team_read(real value, int lane, LOCAL real *scratch) {
    if (!TEAM_IS_GROUP)
        return subgroup_read(value, thread_in_group() - team_lane() + lane);
    scratch[team_lane()] = value;
    group_barrier();
    value = scratch[lane];
    group_barrier();
    return value;
}

INLINE real combine(real a, real b, bool greatest) { return greatest ? real_max(a, b) : a + b; }

INLINE real team_combine(real value, bool greatest, LOCAL real *scratch) {
#pragma unroll
    for (int mask = (TEAM_IS_GROUP ? SUBGROUP_SIZE : TEAM) / 2; mask > 0; mask /= 2)
        value = combine(value, subgroup_read_xor(value, mask), greatest);
    if (!TEAM_IS_GROUP)
        return value;
    scratch[team_lane()] = value;
    group_barrier();
    value = scratch[0];
    for (int lane = SUBGROUP_SIZE; lane < TEAM; lane += SUBGROUP_SIZE)
        value = combine(value, scratch[lane], greatest);
    group_barrier();
    return value;
}

INLINE real team_sum(real value, LOCAL real *scratch) { return team_combine(value, false, scratch); }
INLINE real team_max(real value, LOCAL real *scratch) { return team_combine(value, true, scratch); }

#endif
