/* What all matrix kernels share. The host defines REAL_BITS, THREADS, RESIDENT_GROUPS, and the tags INPUT, SUM
 * and OUTPUT. */
#ifndef OPTGPU_GEMM_KERNEL_HEAD_H
#define OPTGPU_GEMM_KERNEL_HEAD_H

#include "gpu/elements.h"

#include "gemm/kernel/arguments.h"

typedef STORED(INPUT) input_element;
typedef STORED(SUM) sum;
typedef STORED(OUTPUT) output_element;

INLINE int64_t item_address(matrix_view view, int64_t item, int64_t element_bytes) {
    return view.is_table ? PLAIN_POINTER(const int64_t, view.address)[item]
                         : view.address + item * view.item_step * element_bytes;
}

INLINE GLOBAL const input_element *input_of(matrix_view view, int64_t item) {
    return PLAIN_POINTER(const input_element, item_address(view, item, sizeof(input_element)));
}

INLINE GLOBAL output_element *output_of(matrix_view view, int64_t item) {
    return PLAIN_POINTER(output_element, item_address(view, item, sizeof(output_element)));
}

INLINE sum load_input(GLOBAL const input_element *from) { return WIDEN(INPUT)(READ_ONLY_AT(from)); }

INLINE sum blend(sum alpha, sum total, sum beta, GLOBAL const output_element *old) {
    return beta == 0 ? alpha * total : alpha * total + beta * WIDEN(OUTPUT)(*old);
}

INLINE void store_blend(sum alpha, sum total, sum beta, GLOBAL output_element *to) {
    *to = NARROW(OUTPUT)(blend(alpha, total, beta, to));
}

#endif
