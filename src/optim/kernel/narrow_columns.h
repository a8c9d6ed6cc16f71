/* Converts the Jacobian in `from` to the narrow type in `to`, a column to a group, each at a length of `scale`.
 * It leaves the columns' squared lengths and the gradient, both in full precision, in `vectors`. */
#include "core/bfloat.h"
#include "optim/kernel/items.h"
#include "optim/kernel/team.h"

#if NARROW_TYPE == 2
typedef unsigned short narrow;
#define NARROWED narrow_f16
#elif NARROW_TYPE == 3
typedef unsigned short narrow;
#define NARROWED narrow_bf16
#else
typedef float narrow;
#define NARROWED
#endif

KERNEL(GROUP_THREADS) void run(const system_arguments arguments) {
    LOCAL_ARRAY real scratch[2];
    const int64_t item = own_item(&arguments), column = group_in_item(&arguments), rows = arguments.rows;
    GLOBAL const real *from = ITEM_MATRIX(const real, arguments.from, item) + column * arguments.from.ld;
    GLOBAL const real *residuals = ITEM_PART(const real, arguments.residuals, item, rows);
    real sums[2] = {0, 0};
#pragma unroll 8
    for (int64_t row = thread_in_group(); row < rows; row += GROUP_THREADS) {
        const real entry = READ_ONLY_AT(from + row);
        sums[0] += entry * entry;
        sums[1] += entry * READ_ONLY_AT(residuals + row);
    }
    team_reduce(2, 0, sums, scratch);
    if (thread_in_group() < 2)
        ITEM_PART(real, arguments.vectors, item, 2 * arguments.n)
    [thread_in_group() * arguments.n + column] = thread_in_group() == 0 ? sums[0] : sums[1];

    /* A column that is not finite is the model's fault, and must not pass for an overflow. */
    const int64_t kept_rows = sums[0] >= REAL_MIN && is_finite(sums[0]) ? rows : 0;
    const real factor = arguments.scale.value / sqrt(sums[0]);
    GLOBAL narrow *to = ITEM_MATRIX(narrow, arguments.to, item) + column * arguments.to.ld;
#pragma unroll 8
    for (int64_t row = thread_in_group(); row < kept_rows; row += GROUP_THREADS)
        to[row] = NARROWED((float)(factor * READ_ONLY_AT(from + row)));
    for (int64_t row = kept_rows + thread_in_group(); row < arguments.to.ld; row += GROUP_THREADS)
        to[row] = 0;
}
