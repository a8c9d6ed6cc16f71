/* Adds up the partial sums, in a fixed order, and stores the results. With no splits it only scales them.
 * k_lanes threads share an entry. */
#include "gemm/kernel/entries.h"

enum { LOADS_IN_FLIGHT = 8 };

INLINE sum sum_partials(const product_arguments *args, int64_t first, int64_t entries, int lane) {
    GLOBAL const sum *partials = PLAIN_POINTER(const sum, args->partials);
    sum total = 0;
    for (int64_t split = lane; split < args->splits; split += LOADS_IN_FLIGHT * args->k_lanes) {
        UNROLL_ON_GPU
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            const int64_t next = split + i * args->k_lanes;
            total += next < args->splits ? partials[first + next * entries] : 0;
        }
    }
    return total;
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY sum shared[THREADS];
    const int thread = thread_in_group(), in_group = THREADS / (int)args.k_lanes;
    const int64_t rows = args.m + extra_line(&args), entries = rows * (args.n + extra_line(&args));
    const int64_t task = group_index() * in_group + thread % in_group, item = task / entries;
    const int64_t entry = task - item * entries, column = entry / rows, row = entry - column * rows;
    const bool is_computed = item < args.count && !(args.is_symmetric && row > column);
    shared[thread] =
        is_computed ? sum_partials(&args, item * args.splits * entries + entry, entries, thread / in_group) : 0;
    group_barrier();
    if (is_computed && thread < in_group) {
        sum total = 0;
        for (int other = thread; other < THREADS; other += in_group)
            total += shared[other];
        store_entry(&args, item, row, column, total);
    }
}
