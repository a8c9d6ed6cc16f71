/* Adapts the arithmetic of the batched factorizations to a kernel. The host defines REAL_BITS, ROUTINE, LANES,
 * SQUADS, THREADS and RESIDENT_GROUPS, and the kernel WORK and work_barrier. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_HEAD_H
#define OPTGPU_LINALG_BATCHED_KERNEL_HEAD_H

#include "gpu/elements.h"

/* For gemm/kernel/arguments.h, which names the parts of a matrix. */
#define SUM f32

/* These let the host vectorise a loop. */
#define INDEPENDENT
#define SUMMING(...)

INLINE real inverse_root(real x) { return rsqrt(x); }

/* Also a barrier. */
INLINE bool any_in_group(bool condition, LOCAL int *vote) {
    work_barrier();
    return !group_all(!condition, vote);
}

#endif
