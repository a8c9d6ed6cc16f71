/* Sizes that are a mistake on any machine. */
#ifndef OPTGPU_CORE_ADDRESSABLE_H
#define OPTGPU_CORE_ADDRESSABLE_H

#include "core/error.h"

/* No machine addresses more, and sums of a few such sizes still fit in int64_t. */
#define MOST_BYTES (INT64_C(1) << 57)

static inline optgpu_status check_element_count(const char *name, int64_t count, int64_t element_bytes) {
    if (count < 0 || count > MOST_BYTES / element_bytes)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %" PRId64 ", %s", name, count,
                    count < 0 ? "but must not be negative" : "which is more than any memory holds");
    return OPTGPU_OK;
}

#endif
