#include "linalg/order.h"

#include "linalg/move.h"

#include <stdlib.h>

int64_t *optgpu_order_after(linalg_work *work, const int64_t *pivots, int64_t count, int64_t rows) {
    int64_t *order = HOST_ARRAY(work, int64_t, rows);
    for (int64_t i = 0; order && i < rows; i++)
        order[i] = i;
    for (int64_t i = 0; order && i < count; i++) {
        const int64_t displaced = order[i];
        order[i] = order[pivots[i] - 1];
        order[pivots[i] - 1] = displaced;
    }
    return order;
}

int64_t *optgpu_inverse_order(linalg_work *work, const int64_t *order, int64_t rows) {
    int64_t *inverse = HOST_ARRAY(work, int64_t, rows);
    for (int64_t i = 0; inverse && i < rows; i++)
        inverse[order[i]] = i;
    return inverse;
}

static int by_value(const void *a, const void *b, void *values) {
    const int64_t i = *(const int64_t *)a, j = *(const int64_t *)b;
    const double first = ((const double *)values)[i], second = ((const double *)values)[j];
    return first != second ? (first > second) - (first < second) : (i > j) - (i < j);
}

int64_t *optgpu_ascending_order(linalg_work *work, const double *values, int64_t count) {
    int64_t *order = optgpu_order_after(work, NULL, 0, count);
    if (order)
        qsort_r(order, (size_t)count, sizeof *order, by_value, (void *)values);
    return order;
}

void optgpu_reorder_rows(linalg_work *work, dense a, const int64_t *order) {
    const scratch_block *kept = work->scratch;
    optgpu_move_with(work, a, copy_like(work, a, a), (move_options){.row_order = order});
    optgpu_release_scratch(work, kept);
}
