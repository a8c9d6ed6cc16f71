/* Host arrays of a type that is only known at run time. */
#ifndef OPTGPU_OPTIM_CALLBACK_REALS_H
#define OPTGPU_OPTIM_CALLBACK_REALS_H

#include "core/error.h"
#include "core/sizes.h"
#include "optim/reals.h"

#include <stdlib.h>

/* NULL stays NULL. The array may be in device memory too. */
static inline void *reals_from(optgpu_type type, const void *reals, int64_t first) {
    return reals ? (char *)reals + first * type_bytes(type) : NULL;
}

/* Memory that only grows, and loses its contents when it does. */
typedef struct {
    void *memory;
    int64_t bytes;
} scratch;

static inline optgpu_status reserve_scratch(scratch *room, int64_t bytes) {
    if (bytes <= 0 || bytes <= room->bytes)
        return OPTGPU_OK;
    free(room->memory);
    room->memory = malloc((size_t)bytes);
    room->bytes = room->memory ? bytes : 0;
    return room->memory ? OPTGPU_OK : FAIL_NO_MEMORY("the arrays of the model's callback");
}

#endif
