/* Copies `rows` parcels to their addresses on the host. A few groups fill the link, and leave the rest of the
 * device to other work. */
#include "optim/kernel/items.h"

KERNEL(GROUP_THREADS) void run(const system_arguments arguments) {
    const int size = (int)EVALUATION_SIZE(arguments.n);
    for (int64_t item = group_index(); item < arguments.rows; item += arguments.groups_per_item) {
        GLOBAL const real *parcel = ITEM_PART(const real, arguments.parcels, item, size);
        GLOBAL real *system = PLAIN_POINTER(real, PLAIN_POINTER(const int64_t, arguments.addresses)[item]);
#pragma unroll 4
        for (int entry = thread_in_group(); entry < size; entry += GROUP_THREADS)
            system[entry] = READ_ONLY_AT(parcel + entry);
    }
}
