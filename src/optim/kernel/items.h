/* Finds an item's part of the system_arguments. */
#ifndef OPTGPU_OPTIM_KERNEL_ITEMS_H
#define OPTGPU_OPTIM_KERNEL_ITEMS_H

#include "optim/iteration/packing.h"
#include "optim/kernel/large_arguments.h"

#define ITEM_PART(type, address, item, count) (PLAIN_POINTER(type, address) + (item) * (count))
#define ITEM_MATRIX(type, matrices, item) ITEM_PART(type, (matrices).address, item, (matrices).stride)

INLINE int64_t own_item(const system_arguments *arguments) {
    return (unsigned)group_index() / (unsigned)arguments->groups_per_item;
}

INLINE int group_in_item(const system_arguments *arguments) {
    return (int)((unsigned)group_index() % (unsigned)arguments->groups_per_item);
}

/* The item's threads share `count` indices, which is below 2^31. */
#define FOR_OWN_INDICES(index, arguments, count) \
    for (unsigned index = group_in_item(arguments) * GROUP_THREADS + thread_in_group(); index < (count); \
         index += (unsigned)(arguments)->groups_per_item * GROUP_THREADS)

INLINE bool is_fixed_in(const system_arguments *arguments, int64_t item, int64_t j) {
    return arguments->requests.fixed && j < arguments->n &&
           ITEM_PART(const real, arguments->requests.fixed, item, arguments->n)[j] != 0;
}

INLINE bool has_failed(int64_t info, int64_t item) { return PLAIN_POINTER(const int, info)[item] != 0; }

/* The stretches are added in their order, so the bits repeat. */
INLINE real item_total(const system_arguments *arguments, int64_t item, int which) {
    GLOBAL const real *totals =
        ITEM_PART(const real, arguments->totals, item, arguments->stretches *STRETCH_REALS);
    real total = 0;
    for (int k = 0; k < (int)arguments->stretches; k++)
        total += totals[k * STRETCH_REALS + 2 * which];
    return total;
}

#endif
