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
INLINE int subgroup_read_int(int value, int thread) { return __shfl_sync(WHOLE_WARP, value, thread); }
INLINE int subgroup_count(bool condition) { return __popc(__ballot_sync(WHOLE_WARP, condition)); }
INLINE int subgroup_count_before(bool condition) {
    return __popc(__ballot_sync(WHOLE_WARP, condition) & ((1u << threadIdx.x % SUBGROUP_SIZE) - 1));
}
INLINE void subgroup_barrier(void) { __syncwarp(); }
INLINE int subgroup_read_xor_int(int value, int mask) { return __shfl_xor_sync(WHOLE_WARP, value, mask); }

/* Copies element i, if wanted. A thread's copies are in flight together until it calls wait_for_copies. */
#if __CUDA_ARCH__ >= 800
/* Left to the compiler, each copy would get a branch and an address of its own. */
INLINE void begin_copy(bool wanted, real *local, const real *global, int i) {
    asm volatile("{ .reg .pred p; .reg .u32 to; .reg .u64 from;"
                 "setp.ne.s32 p, %0, 0; mad.lo.s32 to, %3, %4, %1; mad.wide.s32 from, %3, %4, %2;"
                 "@p cp.async.ca.shared.global [to], [from], %4; }" ::"r"((int)wanted),
                 "r"((unsigned)__cvta_generic_to_shared(local)), "l"(__cvta_generic_to_global(global)), "r"(i),
                 "n"(sizeof(real)));
}
INLINE void wait_for_copies(void) { asm volatile("cp.async.wait_all;" ::: "memory"); }
#else
INLINE void begin_copy(bool wanted, real *local, const real *global, int i) {
    if (wanted)
        local[i] = global[i];
}
INLINE void wait_for_copies(void) {}
#endif

/* Returns the earlier value. */
INLINE int atomic_add_int(int *target, int value) { return atomicAdd(target, value); }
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
INLINE real quick_exp_of_product(real x, real rate) { return exp(x * rate); }
INLINE real quick_log(real x) { return log(x); }

/* A kernel that defines this accepts that subnormal numbers count as zero. */
#ifdef BRANCHLESS_FP64
/* One cubic correction makes the hardware's estimate good to a unit in the last place. At zero and infinity
 * the correction is not finite, and the estimate is right. */
INLINE real quick_reciprocal(real x) {
    real estimate;
    asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    const real error = fma(-x, estimate, 1.0), correction = fma(error, error, error);
    return fabs(correction) < 1 ? fma(estimate, correction, estimate) : estimate;
}

INLINE real estimate_rsqrt(real x, real *correction) {
    real estimate;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
    const real error = fma(-(x * estimate), estimate, 1.0);
    *correction = error * fma(error, 0.375, 0.5);
    return estimate;
}

INLINE real quick_rsqrt(real x) {
    real correction;
    const real estimate = estimate_rsqrt(x, &correction);
    return fabs(correction) < 1 ? fma(estimate, correction, estimate) : estimate;
}

INLINE real quick_sqrt(real x) {
    real correction;
    const real root = x * estimate_rsqrt(x, &correction);
    return (fabs(correction) < 1) | (x < 0) ? fma(root, correction, root) : x;
}
#else
INLINE real quick_sqrt(real x) { return sqrt(x); }
INLINE real quick_rsqrt(real x) { return rsqrt(x); }
INLINE real quick_reciprocal(real x) { return 1 / x; }
#endif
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

/* For a rate that stays the same in a loop. */
INLINE real quick_exp_of_product(real x, real rate) { return quick_exp2(x * (rate * 1.442695041f)); }

/* Near 1 its error is absolute, about one unit in the last place of 1. */
INLINE real quick_log(real x) { return quick_log2(x) * 0.693147181f; }
#endif

#endif
