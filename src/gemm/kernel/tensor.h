/* CUDA's tensor cores. In fp64 a warp multiplies fragments of 8 lines by 4 values of k, one element to a
 * thread, and each thread holds two neighbouring columns of one row of the 8 x 8 sums. */
#ifndef OPTGPU_GEMM_KERNEL_TENSOR_H
#define OPTGPU_GEMM_KERNEL_TENSOR_H

#include "gemm/kernel/head.h"

enum { FRAGMENT_LINES = 8, FRAGMENT_DEPTH = 4 };

INLINE int fragment_line(void) { return thread_in_group() % SUBGROUP_SIZE / FRAGMENT_DEPTH; }
INLINE int fragment_k(void) { return thread_in_group() % FRAGMENT_DEPTH; }
INLINE int fragment_column(int which) { return 2 * fragment_k() + which; }

INLINE void multiply_fragment(double *sums, double a, double b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sums[0]), "+d"(sums[1])
        : "d"(a), "d"(b));
}

/* Two fragments of A at once, which Hopper needs for its full rate. */
INLINE void multiply_fragments(double *upper, double *lower, double a_upper, double a_lower, double b) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
        : "+d"(upper[0]), "+d"(upper[1]), "+d"(lower[0]), "+d"(lower[1])
        : "d"(a_upper), "d"(a_lower), "d"(b));
#else
    multiply_fragment(upper, a_upper, b);
    multiply_fragment(lower, a_lower, b);
#endif
}

/* The same for a 16-bit INPUT, with two values of k in each word. */
#define multiply_16_bit_fragments(upper, lower, a_upper, a_lower, b) \
    asm("mma.sync.aligned.m16n8k8.row.col.f32." QUOTED(INPUT) "." QUOTED( \
            INPUT) ".f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
        : "+f"(upper[0]), "+f"(upper[1]), "+f"(lower[0]), "+f"(lower[1]) \
        : "r"(a_upper), "r"(a_lower), "r"(b))

#endif
