/* TEAM neighbouring threads share a row of elements of the type ELEMENT. TEAM is a power of two. */
#ifndef OPTGPU_NN_KERNEL_TEAM_H
#define OPTGPU_NN_KERNEL_TEAM_H

#include "gpu/elements.h"

#include "nn/kernel/arguments.h"

typedef STORED(ELEMENT) element;

/* The local memory that one call below needs, and no other may use. */
enum { TEAM_SLOTS = THREADS / SUBGROUP_SIZE };

INLINE int team_member(void) { return thread_in_group() % TEAM; }
INLINE int64_t team_index(void) { return group_index() * (THREADS / TEAM) + thread_in_group() / TEAM; }

INLINE float combine(float a, float b, bool takes_largest) { return takes_largest ? fmax(a, b) : a + b; }

/* All members get the same bits. Every thread of the group must make the call. */
INLINE float across_team(float value, bool takes_largest, LOCAL float *slots) {
    UNROLL
    for (int mask = 1; mask < TEAM && mask < SUBGROUP_SIZE; mask *= 2)
        value = combine(value, subgroup_read_xor(value, mask), takes_largest);
#if TEAM > SUBGROUP_SIZE
    if (thread_in_group() % SUBGROUP_SIZE == 0)
        slots[thread_in_group() / SUBGROUP_SIZE] = value;
    group_barrier();
    LOCAL const float *own = slots + thread_in_group() / TEAM * (TEAM / SUBGROUP_SIZE);
    value = own[0];
    UNROLL_ON_GPU
    for (int i = 1; i < TEAM / SUBGROUP_SIZE; i++)
        value = combine(value, own[i], takes_largest);
#endif
    return value;
}

INLINE float team_sum(float value, LOCAL float *slots) { return across_team(value, false, slots); }
INLINE float team_largest(float value, LOCAL float *slots) { return across_team(value, true, slots); }

#endif
