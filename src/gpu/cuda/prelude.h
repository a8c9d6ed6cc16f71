/* Adapts the portable kernels to NVRTC, which has no standard headers. */
#ifndef OPTGPU_GPU_CUDA_PRELUDE_H
#define OPTGPU_GPU_CUDA_PRELUDE_H

#include "core/real.h"

typedef long long int64_t;

#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)

#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads, 1)
/* Leaves registers for this many groups on a compute unit. */
#define KERNEL_FOR_GROUPS(threads, groups) extern "C" __global__ __launch_bounds__(threads, groups)
#define INLINE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__ __align__(16)
#define GLOBAL_POINTER(type, address) ((type *)__cvta_global_to_generic(address))

/* NVRTC 13.0 can hang on a kernel that has a GLOBAL_POINTER and advances any pointer in a loop. Such a kernel
 * uses these instead; the second is for what it does not write. */
#define PLAIN_POINTER(type, address) ((type *)(address))
#define READ_ONLY_AT(pointer) __ldg(pointer)

/* Threads that can exchange values without a barrier. */
#define SUBGROUP_SIZE 32
#define WHOLE_WARP 0xffffffffu

INLINE int thread_in_group(void) { return threadIdx.x; }
INLINE int64_t group_index(void) { return blockIdx.x; }
INLINE void group_barrier(void) { __syncthreads(); }

/* Also orders the group's accesses to device memory. */
INLINE void group_memory_barrier(void) { __syncthreads(); }

/* Also a barrier. Only OpenCL needs the flag. */
INLINE bool group_all(bool condition, int *flag) { return __syncthreads_and(condition); }

/* Every thread of the subgroup must make these calls together. */
INLINE bool subgroup_any(bool condition) { return __any_sync(WHOLE_WARP, condition); }
INLINE real subgroup_read(real value, int thread) { return __shfl_sync(WHOLE_WARP, value, thread); }
INLINE real subgroup_read_xor(real value, int mask) { return __shfl_xor_sync(WHOLE_WARP, value, mask); }
INLINE int subgroup_read_xor_int(int value, int mask) { return __shfl_xor_sync(WHOLE_WARP, value, mask); }

INLINE void atomic_add_int(int *target, int value) { atomicAdd(target, value); }
INLINE void atomic_min_int(int *target, int value) { atomicMin(target, value); }

INLINE float widen_f16(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

INLINE unsigned short narrow_f16(float value) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

INLINE real real_min(real a, real b) { return fmin(a, b); }
INLINE real real_max(real a, real b) { return fmax(a, b); }

#if REAL_BITS == 64
INLINE real quick_exp(real x) { return exp(x); }
INLINE real quick_log(real x) { return log(x); }
INLINE real quick_sqrt(real x) { return sqrt(x); }
INLINE real quick_rsqrt(real x) { return rsqrt(x); }
INLINE real quick_reciprocal(real x) { return 1 / x; }
#else
/* Single instructions, good to 2 units in the last place, that treat subnormal numbers as zero. */
#define DEFINE_APPROXIMATION(name, instruction) \
    INLINE real name(real x) { \
        real result; \
        asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x)); \
        return result; \
    }
DEFINE_APPROXIMATION(quick_exp2, "ex2")
DEFINE_APPROXIMATION(quick_log2, "lg2")
DEFINE_APPROXIMATION(quick_sqrt, "sqrt")
DEFINE_APPROXIMATION(quick_rsqrt, "rsqrt")
DEFINE_APPROXIMATION(quick_reciprocal, "rcp")

/* The product adds one rounding to an argument that already carries its own. */
INLINE real quick_exp(real x) { return quick_exp2(x * 1.442695041f); }

/* Near 1 its error is absolute, about one unit in the last place of 1. */
INLINE real quick_log(real x) { return quick_log2(x) * 0.693147181f; }
#endif

#endif
