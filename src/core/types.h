/* What the library knows of each optgpu_type. */
#ifndef OPTGPU_CORE_TYPES_H
#define OPTGPU_CORE_TYPES_H

#include "core/sizes.h"

#include <stdbool.h>

/* These leave out the packed types, whose elements have no addresses. */
enum { TYPE_COUNT = OPTGPU_I32 + 1 };

static inline bool is_type(optgpu_type type) { return (unsigned)type < TYPE_COUNT; }

static inline bool is_packed_type(optgpu_type type) { return type >= OPTGPU_I4 && type <= OPTGPU_BIPOLAR; }

static inline const char *type_name(optgpu_type type) {
    static const char *const names[] = {"OPTGPU_F64",  "OPTGPU_F32",    "OPTGPU_F16", "OPTGPU_BF16",
                                        "OPTGPU_TF32", "OPTGPU_I8",     "OPTGPU_I32", "OPTGPU_I4",
                                        "OPTGPU_BIT",  "OPTGPU_BIPOLAR"};
    return is_type(type) || is_packed_type(type) ? names[type] : "no optgpu_type";
}

/* The type in which sums of products are formed. */
static inline optgpu_type sum_type(optgpu_type type) {
    return type == OPTGPU_F64 ? OPTGPU_F64 : type == OPTGPU_I8 || type == OPTGPU_I32 ? OPTGPU_I32 : OPTGPU_F32;
}

#endif
