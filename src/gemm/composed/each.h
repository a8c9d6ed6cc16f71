/* The host's side of kernel/each.h. */
#ifndef OPTGPU_GEMM_COMPOSED_EACH_H
#define OPTGPU_GEMM_COMPOSED_EACH_H

#include "core/half.h"
#include "gpu/session.h"

enum { FEWEST_INDICES_FOR_THREADS = 4096 };

#define GLOBAL
#define UNROLL_ON_GPU
#define PLAIN_POINTER(type, address) ((type *)host_pointer(address))
#define READ_ONLY_AT(pointer) (*(pointer))

INLINE void *host_pointer(int64_t address) {
    return (void *)(intptr_t)address; // NOLINT(performance-no-int-to-ptr): kernels get addresses as integers
}

INLINE int64_t least(int64_t a, int64_t b) { return smaller(a, b); }

static inline void atomic_min_int(int *target, int value) {
    int seen = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (value < seen &&
           !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

optgpu_status optgpu_launch_each(gpu_session *gpu, const char *text, void *arguments, size_t bytes,
                                 int64_t count);

#define DEFINE_EACH(name) \
    extern const char optgpu_##name##_text[]; \
    static inline optgpu_status run_##name(gpu_session *gpu, name##_arguments args) { \
        if (gpu) \
            return optgpu_launch_each(gpu, optgpu_##name##_text, &args, sizeof args, args.count); \
        _Pragma("omp parallel for firstprivate(args) if (args.count >= FEWEST_INDICES_FOR_THREADS)") for ( \
            int64_t index = 0; index < args.count; index++) name(&args, index); \
        return OPTGPU_OK; \
    }

#endif
