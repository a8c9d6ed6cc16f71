/* Adapts the arithmetic of the batched factorizations to a kernel. The host defines REAL_BITS, ROUTINE, LANES,
 * SQUADS, THREADS and RESIDENT_GROUPS, and the kernel WORK and work_barrier. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_HEAD_H
#define OPTGPU_LINALG_BATCHED_KERNEL_HEAD_H

#include "gpu/elements.h"

/* The arguments of the matrix kernels ask for this, and lend their names for the parts of a matrix. */
#define SUM f32

/* A device without subgroups is a CPU, whose compiler is much quicker with rolled loops. */
#if SUBGROUP_SIZE > 1
#define UNROLL_ON_GPU UNROLL
#else
#define UNROLL_ON_GPU KEEP_ROLLED
#endif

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
