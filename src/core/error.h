/* Reporting a failure: a status for the caller and a sentence for optgpu_last_error(). */
#ifndef OPTGPU_CORE_ERROR_H
#define OPTGPU_CORE_ERROR_H

#include "optgpu/status.h"

#include <inttypes.h>

enum { MESSAGE_BYTES = 2048 };

/* The arguments may include optgpu_last_error(), to put a cause into a longer sentence. */
void optgpu_set_error(int64_t index, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define FAIL_AT(status, index, ...) (optgpu_set_error(index, __VA_ARGS__), (optgpu_status)(status))
#define FAIL(status, ...) FAIL_AT(status, -1, __VA_ARGS__)
#define FAIL_NO_MEMORY(purpose) FAIL(OPTGPU_OUT_OF_MEMORY, "out of host memory for %s", purpose)

#define TRY(call) \
    do { \
        const optgpu_status tried_status = (call); \
        if (tried_status != OPTGPU_OK) \
            return tried_status; \
    } while (0)

#define REQUIRE_POINTER(argument) \
    do { \
        if ((argument) == NULL) \
            return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is NULL", #argument); \
    } while (0)

#define REQUIRE_NOT_NEGATIVE(argument) \
    do { \
        if ((argument) < 0) \
            return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %" PRId64 ", but must not be negative", #argument, \
                        (int64_t)(argument)); \
    } while (0)

#endif
