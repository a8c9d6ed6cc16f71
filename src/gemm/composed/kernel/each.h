/* Work on independent indices, written once for GPUs and the CPU. The file NAME.h has a NAME_arguments with a
 * `count`, and a function NAME for one index. DEFINE_EACH(NAME) then gives the host run_NAME(gpu, arguments).
 */
#ifndef OPTGPU_GEMM_COMPOSED_KERNEL_EACH_H
#define OPTGPU_GEMM_COMPOSED_KERNEL_EACH_H

#ifdef KERNEL_PRELUDE
#include "gpu/elements.h"

#define DEFINE_EACH(name) \
    KERNEL_FOR_GROUPS(THREADS, 4) void each(const name##_arguments args) { \
        const int64_t index = group_index() * THREADS + thread_in_group(); \
        if (index < args.count) \
            name(&args, index); \
    }
#else
#include "gemm/composed/each.h"
#endif

/* Reads or writes an element of 1, 2 or 4 bytes, whatever it means. */
INLINE unsigned load_bits(int64_t address, int64_t bytes, int64_t index) {
    return bytes == 1   ? READ_ONLY_AT(PLAIN_POINTER(const unsigned char, address) + index)
           : bytes == 2 ? READ_ONLY_AT(PLAIN_POINTER(const unsigned short, address) + index)
                        : READ_ONLY_AT(PLAIN_POINTER(const unsigned, address) + index);
}

INLINE void store_bits(int64_t address, int64_t bytes, int64_t index, unsigned bits) {
    if (bytes == 1)
        PLAIN_POINTER(unsigned char, address)[index] = (unsigned char)bits;
    else if (bytes == 2)
        PLAIN_POINTER(unsigned short, address)[index] = (unsigned short)bits;
    else
        PLAIN_POINTER(unsigned, address)[index] = bits;
}

#endif
