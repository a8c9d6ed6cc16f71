/* Sets a diagonal under the packed triangle in `from`, as the matrix `to` of `rows` rows. It is `scale` times
 * `vectors`. */
#include "optim/kernel/items.h"

KERNEL(GROUP_THREADS) void run(const system_arguments arguments) {
    const int64_t n = arguments.n, column = group_index();
    GLOBAL const real *triangle = ITEM_MATRIX(const real, arguments.from, 0) + AT(0, column);
    GLOBAL real *stacked = ITEM_MATRIX(real, arguments.to, 0) + column * arguments.to.ld;
    for (int64_t row = thread_in_group(); row < arguments.rows; row += GROUP_THREADS) {
        const bool is_damping = row - n == column && column < n;
        stacked[row] = is_damping ? arguments.scale.value * PLAIN_POINTER(const real, arguments.vectors)[column]
                       : row <= column && row < n ? triangle[row]
                                                  : 0;
    }
}
