/* Undoes the scaling of narrow_columns.h on its product in `from`, and adds that to the sums in `to`. Their
 * diagonal and gradient come from `vectors`. */
#include "optim/kernel/items.h"

KERNEL(GROUP_THREADS) void run(const system_arguments arguments) {
    const int64_t item = own_item(&arguments), column = group_in_item(&arguments), n = arguments.n;
    GLOBAL const real *squares = ITEM_PART(const real, arguments.vectors, item, 2 * n);
    GLOBAL const float *product = ITEM_MATRIX(const float, arguments.from, item) + column * arguments.from.ld;
    GLOBAL real *sums = ITEM_MATRIX(real, arguments.to, item) + column * arguments.to.ld;
    const real inverse = 1 / arguments.scale.value, length = column < n ? sqrt(squares[column]) : 0;
    for (int64_t row = thread_in_group(); row <= column && row < n; row += GROUP_THREADS) {
        const real added = column == n ? squares[n + row]
                           : row == column
                               ? squares[row]
                               : (real)product[row] * inverse * inverse * sqrt(squares[row]) * length;
        sums[row] = arguments.adds ? sums[row] + added : added;
    }
}
