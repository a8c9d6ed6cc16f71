/* Turns a block of scores into weights, and brings each query's earlier sums to its new largest score. */
#include "nn/kernel/team.h"

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void by_teams(const softmax_arguments args) {
    LOCAL_ARRAY float slots[2 * TEAM_SLOTS];
    const unsigned index = (unsigned)team_index(), queries = (unsigned)args.queries;
    const bool has_query = index < args.items * args.queries;
    const int64_t own_slot = args.first + index % queries, slot = index / queries * args.slots + own_slot;
    const int keys = has_query ? (int)args.keys : 0, seen = (int)least(keys, own_slot + args.reach + 1);
    GLOBAL const float *scores = PLAIN_POINTER(const float, args.scores) + slot * args.ld;
    GLOBAL element *weights = PLAIN_POINTER(element, args.weights) + slot * args.ld;
    GLOBAL running_softmax *state = PLAIN_POINTER(running_softmax, args.states) + slot;
    const bool has_past = has_query && !args.is_first_block;
    const float largest_before = has_past ? state->largest : -REAL_MAX;

    float held[EACH], largest = largest_before, total = 0;
    UNROLL_ON_GPU
    for (int i = 0; i < EACH; i++) {
        const int key = i * TEAM + team_member();
        held[i] = key < seen ? scores[key] : -INFINITY;
        largest = fmax(largest, held[i]);
    }
    largest = team_largest(largest, slots);
    UNROLL_ON_GPU
    for (int i = 0; i < EACH; i++) {
        const int key = i * TEAM + team_member();
        const element weight = NARROW(ELEMENT)(quick_exp(held[i] - largest));
        total += WIDEN(ELEMENT)(weight);
        if (key < keys)
            weights[key] = weight;
    }
    total = team_sum(total, slots + TEAM_SLOTS);

    const float fading = quick_exp(largest_before - largest);
    GLOBAL float *sums = PLAIN_POINTER(float, args.sums) + slot * args.head_size;
    for (int64_t i = team_member(); has_past && fading != 1 && i < args.head_size; i += TEAM)
        sums[i] *= fading;
    if (has_query && team_member() == 0) {
        state->total = has_past ? state->total * fading + total : total;
        state->largest = largest;
    }
}
