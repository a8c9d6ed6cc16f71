/* Multiplies the rows of the Jacobian in `from` by their weights, into `to`, which may be the same. With a
 * `top`, `to` becomes the next matrix of a QR: the triangle so far, above the new rows of [J r]. */
#include "optim/kernel/items.h"

INLINE void keep_triangle(const system_arguments *arguments, int64_t item, int64_t row, int64_t column,
                          GLOBAL real *entry) {
    if (!arguments->adds || row > column)
        *entry = 0;
    else if (has_failed(arguments->info, item))
        *entry = NAN;
}

KERNEL(GROUP_THREADS) void run(const system_arguments arguments) {
    const int64_t item = own_item(&arguments), n = arguments.n, columns = arguments.top ? n + 1 : n;
    const int bands = (int)((columns + COLUMNS_IN_FLIGHT - 1) / COLUMNS_IN_FLIGHT);
    const int64_t first = group_in_item(&arguments) % bands * COLUMNS_IN_FLIGHT;
    const int64_t target_row = (int64_t)(group_in_item(&arguments) / bands) * GROUP_THREADS + thread_in_group();
    const int64_t row = target_row - arguments.top;
    GLOBAL real *to = ITEM_MATRIX(real, arguments.to, item) + target_row;
    for (int64_t column = first; row < 0 && column < first + COLUMNS_IN_FLIGHT && column < columns; column++)
        keep_triangle(&arguments, item, target_row, column, &to[column * arguments.to.ld]);
    if (row < 0 || row >= arguments.rows)
        return;
    GLOBAL const real *from = ITEM_MATRIX(const real, arguments.from, item) + row;
    const real multiplier = ITEM_PART(const real, arguments.multipliers, item, arguments.rows)[row];
    real entries[COLUMNS_IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < COLUMNS_IN_FLIGHT; k++) {
        const bool counts = first + k < n && multiplier != 0 && !is_fixed_in(&arguments, item, first + k);
        entries[k] = counts ? multiplier * from[(first + k) * arguments.from.ld] : 0;
        if (first + k == n)
            entries[k] = ITEM_PART(const real, arguments.residuals, item, arguments.rows)[row];
    }
#pragma unroll
    for (int k = 0; k < COLUMNS_IN_FLIGHT; k++)
        if (first + k < columns)
            to[(first + k) * arguments.to.ld] = entries[k];
}
