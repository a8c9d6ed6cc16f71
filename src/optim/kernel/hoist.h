/* Computes what a formula needs of each item's parameters. It follows the generated function hoist_terms. */
#include "optim/kernel/stretch.h"

KERNEL(GROUP_THREADS) void run(const stretch_arguments arguments) {
    const int64_t item = group_index() * GROUP_THREADS + thread_in_group();
    if (item >= arguments.items)
        return;
    model_table tables[TABLES + 1];
    find_tables(&arguments, tables);
    hoist_terms(tables, PLAIN_POINTER(const real, arguments.requests.parameters) + item * PARAMETERS,
                PLAIN_POINTER(real, arguments.hoisted) + item * HOISTED_TERMS);
}
