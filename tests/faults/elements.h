/* Arrays of any number type, in host memory. */
#ifndef TESTS_FAULTS_ELEMENTS_H
#define TESTS_FAULTS_ELEMENTS_H

#include "core/half.h"
#include "core/types.h"

#include <math.h>
#include <string.h>

/* An int8 holds a hundred times the value. */
static inline void set_element(void *array, optgpu_type type, int64_t i, double value) {
    if (type == OPTGPU_F64)
        ((double *)array)[i] = value;
    else if (type == OPTGPU_F16 || type == OPTGPU_BF16)
        ((uint16_t *)array)[i] = type == OPTGPU_F16 ? narrow_f16((float)value) : narrow_bf16((float)value);
    else if (type == OPTGPU_I8)
        ((int8_t *)array)[i] = (int8_t)(100 * value);
    else
        ((float *)array)[i] = (float)value;
}

static inline double real_element(const void *array, optgpu_type type, int64_t i) {
    if (type == OPTGPU_F16 || type == OPTGPU_BF16)
        return (double)(type == OPTGPU_F16 ? widen_f16 : widen_bf16)(((const uint16_t *)array)[i]);
    return type == OPTGPU_F64 ? ((const double *)array)[i] : (double)((const float *)array)[i];
}

/* For the answer of a fallback, whose singular vectors may also have other signs. */
static inline bool differ_by_rounding(const char *found, const char *wanted, int64_t bytes, optgpu_type type) {
    const int64_t size = type_bytes(type);
    const double tolerance = size == 8 ? 1e-8 : size == 4 ? 1e-3 : 3e-2;
    for (int64_t i = 0; i < bytes / size; i++) {
        if (memcmp(found + i * size, wanted + i * size, (size_t)size) == 0)
            continue;
        if (type == OPTGPU_I8)
            return false;
        const double magnitude = fabs(real_element(wanted, type, i));
        if (!(fabs(fabs(real_element(found, type, i)) - magnitude) <= tolerance * (1 + magnitude)))
            return false;
    }
    return true;
}

#endif
