/* LAPACK's row exchanges, as the order of rows that they lead to. */
#ifndef OPTGPU_LINALG_PIVOTS_H
#define OPTGPU_LINALG_PIVOTS_H

#include "linalg/work.h"

/* After `count` exchanges among `rows` rows, row i holds what was row order[i]. It is in scratch. */
static inline int64_t *order_after(linalg_work *work, const int64_t *pivots, int64_t count, int64_t rows) {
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

static inline int64_t *inverse_order(linalg_work *work, const int64_t *order, int64_t rows) {
    int64_t *inverse = HOST_ARRAY(work, int64_t, rows);
    for (int64_t i = 0; inverse && i < rows; i++)
        inverse[order[i]] = i;
    return inverse;
}

#endif
