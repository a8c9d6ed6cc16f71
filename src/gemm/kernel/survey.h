/* Sums up the tables of addresses A, B and C. Each group writes one address_span to `partials`; the first
 * `splits` groups share A's table, and so on. */
#include "gemm/kernel/head.h"
#include "gemm/kernel/span.h"

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY address_span shared[THREADS];
    const int64_t which = group_index() / args.splits;
    GLOBAL const int64_t *table = PLAIN_POINTER(const int64_t, which == 0   ? args.a.address
                                                               : which == 1 ? args.b.address
                                                                            : args.c.address);
    address_span span = {table[0], table[0], 0};
    for (int64_t at = group_index() % args.splits * THREADS + thread_in_group(); at < args.count;
         at += args.splits * THREADS) {
        const int64_t address = READ_ONLY_AT(table + at);
        const address_span one = {address, address, address};
        span = joined_spans(span, one);
    }
    shared[thread_in_group()] = span;
    group_barrier();
    if (thread_in_group() == 0) {
        for (int other = 1; other < THREADS; other++)
            span = joined_spans(span, shared[other]);
        PLAIN_POINTER(address_span, args.partials)[group_index()] = span;
    }
}
