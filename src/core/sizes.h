/* Arithmetic on sizes and counts. */
#ifndef OPTGPU_CORE_SIZES_H
#define OPTGPU_CORE_SIZES_H

#include "optgpu/context.h"

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define KIB ((int64_t)1024)
#define MIB (KIB * KIB)

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t clamped(int64_t value, int64_t low, int64_t high) {
    return larger(low, smaller(value, high));
}
static inline int64_t divide_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit; }
static inline int64_t round_up(int64_t value, int64_t unit) { return divide_up(value, unit) * unit; }
/* Of sizes that are not negative. It is INT64_MAX if it would be more. */
static inline int64_t saturated_product(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}
/* The least power of two that is at least `value`, but no more than `most`. */
static inline int64_t power_of_two_for(int64_t value, int64_t most) {
    int64_t power = 1;
    while (power < value && 2 * power <= most)
        power *= 2;
    return power;
}
/* The last of `count` ascending values that is at most `limit`, or 0 if none is. */
static inline int64_t last_at_most(const int64_t *values, int64_t count, int64_t limit) {
    int64_t low = 0;
    while (count - low > 1) {
        const int64_t middle = low + (count - low) / 2;
        *(values[middle] <= limit ? &low : &count) = middle;
    }
    return low;
}

/* Kernels get addresses as integers. */
static inline int64_t integer_address(const void *memory) { return (int64_t)(intptr_t)memory; }

static inline int64_t type_bytes(optgpu_type type) {
    return type == OPTGPU_F64 ? 8 : type == OPTGPU_F16 || type == OPTGPU_BF16 ? 2 : type == OPTGPU_I8 ? 1 : 4;
}

#endif
