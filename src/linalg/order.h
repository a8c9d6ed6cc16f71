/* Orders of rows: row i is to hold what was row order[i]. They are in scratch. */
#ifndef OPTGPU_LINALG_ORDER_H
#define OPTGPU_LINALG_ORDER_H

#include "linalg/work.h"

/* After `count` of LAPACK's exchanges among `rows` rows. */
int64_t *optgpu_order_after(linalg_work *work, const int64_t *pivots, int64_t count, int64_t rows);

int64_t *optgpu_inverse_order(linalg_work *work, const int64_t *order, int64_t rows);

/* Equal values keep their order. */
int64_t *optgpu_ascending_order(linalg_work *work, const double *values, int64_t count);

void optgpu_reorder_rows(linalg_work *work, dense a, const int64_t *order);

#endif
