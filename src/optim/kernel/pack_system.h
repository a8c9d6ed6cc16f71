/* Packs the upper triangle of `from` as the evaluation that its request waits for. */
#include "optim/kernel/items.h"

INLINE unsigned column_holding(unsigned entry) {
    unsigned column = (unsigned)sqrt(2 * (float)entry) + 1;
    while (AT(0, column) > entry)
        column--;
    return column;
}

INLINE real packed_entry(const system_arguments *arguments, int64_t item, unsigned entry) {
    const int64_t column = column_holding(entry), row = entry - AT(0, column), ld = arguments->from.ld;
    GLOBAL const real *matrix = ITEM_MATRIX(const real, arguments->from, item);
    const real value = matrix[column * ld + row];
    if (arguments->form == PACK_SUMS)
        return value;
    if (has_failed(arguments->info, item))
        return NAN;
    if (arguments->form == PACK_TRIANGLE)
        return matrix[row * ld + row] < 0 ? -value : value;
    return has_failed(arguments->solve_info, item) ? NAN : row == column ? 1 / value : value;
}

KERNEL(GROUP_THREADS) void run(const system_arguments arguments) {
    const int64_t item = own_item(&arguments), n = arguments.n;
    const int64_t address = PLAIN_POINTER(const request_terms, arguments.requests.terms)[item].system;
    GLOBAL real *system = arguments.parcels ? ITEM_PART(real, arguments.parcels, item, EVALUATION_SIZE(n))
                                            : PLAIN_POINTER(real, address);
    if (arguments.parcels && group_in_item(&arguments) == 0 && thread_in_group() == 0)
        PLAIN_POINTER(int64_t, arguments.addresses)[item] = address;
    FOR_OWN_INDICES (entry, &arguments, EVALUATION_SIZE(n))
        system[entry] = entry < AT(n, n)
                            ? packed_entry(&arguments, item, entry)
                            : item_total(&arguments, item, entry == PULL(n) ? TOTAL_PULL : TOTAL_COST);
    FOR_OWN_INDICES (k, &arguments, arguments.form == PACK_FACTOR ? 2 * n : 0)
        ITEM_PART(real, arguments.host_vectors, item, 2 * n)
    [k] = ITEM_PART(const real, arguments.vectors, item, 2 * n)[k];
}
