/* One pass over an array, of which every call on arrays is made: y = factor x, and what was found on the way.
 */
#ifndef OPTGPU_AMP_SWEEP_H
#define OPTGPU_AMP_SWEEP_H

#include "core/types.h"

#include <float.h>
#include <math.h>
#include <stddef.h>

_Static_assert(LDBL_MAX_EXP >= 4 * DBL_MAX_EXP, "a long double must hold the square of any double");

typedef enum {
    FIND_NOTHING,
    FIND_OVERFLOW, /* in x, with no y */
    FIND_NORM      /* and overflow, of the results; y's type is the sum_type of x's */
} sweep_goal;

typedef struct {
    char *base;
    optgpu_type type;
    bool on_device;
} sweep_array;

typedef struct {
    int64_t n;
    sweep_array x, y; /* Without a base for y the results are not stored. */
    long double factor;
    sweep_goal goal;
} amp_sweep;

typedef struct {
    bool overflow;
    long double squares; /* meaningless after an overflow */
} amp_findings;

/* The type of the arithmetic. */
static inline optgpu_type real_type(const amp_sweep *sweep) {
    return sweep->x.type == OPTGPU_F64 || sweep->y.type == OPTGPU_F64 ? OPTGPU_F64 : OPTGPU_F32;
}

static inline double smallest_normal(optgpu_type type) {
    return type == OPTGPU_F64 ? DBL_MIN : (double)FLT_MIN;
}

/* Clipping may need a factor below the range of the type, so it is applied in two parts. */
static inline void split_factor(const amp_sweep *sweep, double parts[2]) {
    const double smallest = smallest_normal(real_type(sweep));
    parts[0] = sweep->factor < (long double)smallest ? smallest : 1;
    parts[1] = (double)(sweep->factor / (long double)parts[0]);
}

/* The exponent fields in 64 bits of elements. */
static inline uint64_t exponent_fields(optgpu_type type) {
    return type == OPTGPU_F64   ? 0x7ff0000000000000
           : type == OPTGPU_F32 ? 0x7f8000007f800000
           : type == OPTGPU_F16 ? 0x7c007c007c007c00
                                : 0x7f807f807f807f80;
}

static inline char *element_at(const sweep_array *array, int64_t index) {
    return array->base ? array->base + index * type_bytes(array->type) : NULL;
}

/* Picks the device, and adds to `found`. With only device arrays and FIND_NOTHING a GPU only queues it. */
optgpu_status optgpu_amp_sweep(optgpu_context *ctx, const amp_sweep *sweep, amp_findings *found);

#endif
