/* Adapts the portable kernels to OpenCL C. The compiler defines SUBGROUP_SIZE, as 1 if there are none. */
#ifndef OPTGPU_GPU_LEVEL_ZERO_PRELUDE_H
#define OPTGPU_GPU_LEVEL_ZERO_PRELUDE_H

#if REAL_BITS == 64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#include "core/real.h"

typedef long int64_t;

#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local
#define GLOBAL_POINTER(type, address) ((__global type *)(address))
#define PLAIN_POINTER GLOBAL_POINTER
#define READ_ONLY_AT(pointer) (*(pointer))
#define KERNEL_FOR_GROUPS(threads, groups) KERNEL(threads)

INLINE int64_t group_index(void) { return get_group_id(0); }
INLINE void group_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }
INLINE void group_memory_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }

/* Also a barrier. A kernel uses each flag once. */
INLINE bool group_all(bool condition, __local int *flag) {
    if (get_local_id(0) == 0)
        *flag = 1;
    group_barrier();
    if (!condition)
        atomic_and(flag, 0);
    group_barrier();
    return *flag;
}

#if SUBGROUP_SIZE > 1
#define KERNEL(threads) \
    __kernel __attribute__((reqd_work_group_size(threads, 1, 1), intel_reqd_sub_group_size(SUBGROUP_SIZE)))

/* OpenCL does not promise that a subgroup's local ids are neighbours, so threads are numbered by subgroup. */
INLINE int thread_in_group(void) { return get_sub_group_id() * SUBGROUP_SIZE + get_sub_group_local_id(); }
INLINE bool subgroup_any(bool condition) { return sub_group_any(condition); }
INLINE real subgroup_read(real value, int thread) {
    return intel_sub_group_shuffle(value, (uint)thread % SUBGROUP_SIZE);
}
INLINE real subgroup_read_xor(real value, int mask) { return intel_sub_group_shuffle_xor(value, (uint)mask); }
INLINE int subgroup_read_int(int value, int thread) {
    return intel_sub_group_shuffle(value, (uint)thread % SUBGROUP_SIZE);
}
INLINE int subgroup_count(bool condition) { return sub_group_reduce_add((int)condition); }
INLINE int subgroup_count_before(bool condition) { return sub_group_scan_exclusive_add((int)condition); }
/* Intel's subgroups are the lanes of one instruction stream. On its CPU runtime, a kernel with
 * sub_group_barrier in a loop loses the turns that one subgroup makes more than another. */
INLINE void subgroup_barrier(void) { mem_fence(CLK_LOCAL_MEM_FENCE); }
INLINE int subgroup_read_xor_int(int value, int mask) { return intel_sub_group_shuffle_xor(value, (uint)mask); }
#else
#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1)))

INLINE int thread_in_group(void) { return get_local_id(0); }
INLINE bool subgroup_any(bool condition) { return condition; }
INLINE real subgroup_read(real value, int thread) { return value; }
INLINE real subgroup_read_xor(real value, int mask) { return value; }
INLINE int subgroup_read_int(int value, int thread) { return value; }
INLINE int subgroup_count(bool condition) { return condition; }
INLINE int subgroup_count_before(bool condition) { return 0; }
INLINE void subgroup_barrier(void) {}
INLINE int subgroup_read_xor_int(int value, int mask) { return value; }
#endif

INLINE void begin_copy(bool wanted, __local real *to, __global const real *from, int i) {
    if (wanted)
        to[i] = from[i];
}
INLINE void wait_for_copies(void) {}

INLINE int atomic_add_int(__global int *target, int value) { return atomic_add(target, value); }
INLINE void atomic_min_int(__global int *target, int value) { atomic_min(target, value); }

/* These need no fp16 arithmetic. */
INLINE float widen_f16(ushort bits) { return vload_half(0, (const __private half *)&bits); }

INLINE ushort narrow_f16(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (__private half *)&bits);
    return bits;
}

INLINE real real_min(real a, real b) { return fmin(a, b); }
INLINE real real_max(real a, real b) { return fmax(a, b); }

/* The native_ functions promise no accuracy at all. */
INLINE real quick_exp(real x) { return exp(x); }
INLINE real quick_exp_of_product(real x, real rate) { return exp(x * rate); }
INLINE real quick_log(real x) { return log(x); }
INLINE real quick_sqrt(real x) { return sqrt(x); }
INLINE real quick_rsqrt(real x) { return rsqrt(x); }
INLINE real quick_reciprocal(real x) { return 1 / x; }

#endif
