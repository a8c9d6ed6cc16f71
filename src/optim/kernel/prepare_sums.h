/* Readies the sums in `to` for a Cholesky factorization, whose last column is then z. It leaves the columns'
 * lengths and the gradient in `vectors`. */
#include "optim/kernel/items.h"

KERNEL(GROUP_THREADS) void run(const system_arguments arguments) {
    const int64_t item = own_item(&arguments), n = arguments.n, ld = arguments.to.ld;
    GLOBAL real *sums = ITEM_MATRIX(real, arguments.to, item);
    GLOBAL real *vectors = ITEM_PART(real, arguments.vectors, item, 2 * n);
    FOR_OWN_INDICES (j, &arguments, n) {
        if (is_fixed_in(&arguments, item, j)) {
            for (int64_t i = 0; i < j; i++)
                sums[j * ld + i] = 0;
            for (int64_t later = j; later <= n; later++)
                sums[later * ld + j] = later == j ? 1 : 0;
        }
        vectors[j] = sqrt(sums[j * ld + j]);
        vectors[n + j] = sums[n * ld + j];
        /* |z|^2 is at most r'r, so the last pivot, which nothing uses, stays positive. */
        if (j == 0)
            sums[n * ld + n] = 4 * item_total(&arguments, item, TOTAL_SQUARES) + 1;
    }
}
