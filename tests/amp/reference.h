/* The four formats from their definition, sharing nothing with the library's conversions. */
#ifndef TESTS_AMP_REFERENCE_H
#define TESTS_AMP_REFERENCE_H

#include "core/types.h"
#include "support/harness.h"

#define FOR_EACH_TYPE(type) for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_BF16; type++)

static inline int fraction_bits(optgpu_type type) {
    return type == OPTGPU_F64 ? 52 : type == OPTGPU_F32 ? 23 : type == OPTGPU_F16 ? 10 : 7;
}
static inline int highest_exponent(optgpu_type type) {
    return type == OPTGPU_F64 ? 1023 : type == OPTGPU_F16 ? 15 : 127;
}

/* Of the smallest subnormal number. */
static inline int lowest_exponent(optgpu_type type) { return 1 - highest_exponent(type) - fraction_bits(type); }

static inline uint64_t sign_bit(optgpu_type type) { return UINT64_C(1) << (8 * type_bytes(type) - 1); }
static inline uint64_t infinity_bits(optgpu_type type) {
    return sign_bit(type) - (UINT64_C(1) << fraction_bits(type));
}

static inline long double decode(optgpu_type type, uint64_t bits) {
    const uint64_t magnitude = bits & (sign_bit(type) - 1);
    const int64_t binade = larger((int64_t)(magnitude >> fraction_bits(type)) - 1, 0);
    const uint64_t units = magnitude - ((uint64_t)binade << fraction_bits(type));
    const long double value = magnitude > infinity_bits(type) ? (long double)NAN
                              : magnitude == infinity_bits(type)
                                  ? HUGE_VALL
                                  : ldexpl(units, lowest_exponent(type) + (int)binade);
    return bits & sign_bit(type) ? -value : value;
}

/* Counts the value in units of its last place, and lets rintl round that to nearest even. */
static inline uint64_t encode(optgpu_type type, long double value) {
    const uint64_t sign = signbit(value) ? sign_bit(type) : 0;
    if (isnan(value))
        return sign_bit(type) - 1;
    if (ilogbl(value) > highest_exponent(type))
        return sign | infinity_bits(type);
    const int64_t binade = larger((int64_t)ilogbl(value) - fraction_bits(type) - lowest_exponent(type), 0);
    const long double units = rintl(ldexpl(fabsl(value), -lowest_exponent(type) - (int)binade));
    return sign | (((uint64_t)binade << fraction_bits(type)) + (uint64_t)units);
}

#endif
