/* bf16, for the host and for kernels. */
#ifndef OPTGPU_CORE_BFLOAT_H
#define OPTGPU_CORE_BFLOAT_H

typedef union {
    float value;
    unsigned bits;
} float_pun;

INLINE unsigned bits_of_float(float value) {
    float_pun pun;
    pun.value = value;
    return pun.bits;
}

INLINE float float_of_bits(unsigned bits) {
    float_pun pun;
    pun.bits = bits;
    return pun.value;
}

INLINE float widen_bf16(unsigned short bits) { return float_of_bits((unsigned)bits << 16); }

/* Rounds to nearest even. Rounding could turn a NaN into infinity or zero, so it is only made quiet. */
INLINE unsigned short narrow_bf16(float value) {
    const unsigned bits = bits_of_float(value);
    return (unsigned short)((value != value ? bits | 0x400000U : bits + 0x7fffU + (bits >> 16 & 1U)) >> 16);
}

#endif
