/* Where a finished sum goes, for kernels that may meet a symmetric product. */
#ifndef OPTGPU_GEMM_KERNEL_ENTRIES_H
#define OPTGPU_GEMM_KERNEL_ENTRIES_H

#include "gemm/kernel/head.h"

INLINE int extra_line(const product_arguments *args) { return args->gradient.address || args->cost.address; }

INLINE void store_if_wanted(const product_arguments *args, matrix_view view, int64_t item, int64_t offset,
                            sum total) {
    if (view.address)
        store_blend(args->alpha.value, total, args->beta.value, output_of(view, item) + offset);
}

INLINE void store_entry(const product_arguments *args, int64_t item, int64_t row, int64_t column, sum total) {
    if (row == args->m) {
        store_if_wanted(args, args->cost, item, 0, total);
    } else if (column == args->n) {
        store_if_wanted(args, args->gradient, item, row, total);
    } else {
        if (args->part != PART_LOWER || row == column)
            store_if_wanted(args, args->c, item, row + column * args->c.column_step, total);
        if (args->is_symmetric && args->part != PART_UPPER && row != column)
            store_if_wanted(args, args->c, item, column + row * args->c.column_step, total);
    }
}

/* For a kernel with one group for each stretch. */
INLINE void store_gram_entry(const product_arguments *args, int64_t item, int row, int column, sum total) {
    const int64_t width = args->n + extra_line(args);
    if (row > column || column >= width)
        return;
    if (args->partials)
        PLAIN_POINTER(sum, args->partials)[(group_index() * width + column) * width + row] = total;
    else
        store_entry(args, item, row, column, total);
}

#endif
