/* Elements whose type is known only at run time. */
#ifndef OPTGPU_NN_KERNEL_REALS_H
#define OPTGPU_NN_KERNEL_REALS_H

#include "gemm/composed/kernel/each.h"

enum { FORMAT_F32, FORMAT_F16, FORMAT_BF16 };

INLINE float load_real(int64_t address, int64_t format, int64_t index) {
    if (format == FORMAT_F32)
        return PLAIN_POINTER(const float, address)[index];
    const unsigned short bits = PLAIN_POINTER(const unsigned short, address)[index];
    return format == FORMAT_F16 ? widen_f16(bits) : widen_bf16(bits);
}

INLINE void store_real(int64_t address, int64_t format, int64_t index, float value) {
    if (format == FORMAT_F32)
        PLAIN_POINTER(float, address)[index] = value;
    else
        PLAIN_POINTER(unsigned short, address)
    [index] = format == FORMAT_F16 ? narrow_f16(value) : narrow_bf16(value);
}

#endif
