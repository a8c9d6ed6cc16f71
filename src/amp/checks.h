/* The checks of arguments that the calls on arrays share. */
#ifndef OPTGPU_AMP_CHECKS_H
#define OPTGPU_AMP_CHECKS_H

#include "amp/sweep.h"

/* What the caller knows the arguments as. */
typedef struct {
    const char *type, *size, *array;
} argument_names;

optgpu_status optgpu_amp_check_array(optgpu_context *ctx, argument_names names, optgpu_type type, int64_t n,
                                     const void *base, sweep_array *array);

/* A result is checked before the work, and written by optgpu_copy after it. It may be NULL. */
optgpu_status optgpu_amp_check_result(optgpu_context *ctx, const char *name, const void *result);

static inline bool overlap(const sweep_array *a, int64_t a_count, const sweep_array *b, int64_t b_count) {
    return a_count > 0 && b_count > 0 && (uintptr_t)a->base < (uintptr_t)element_at(b, b_count) &&
           (uintptr_t)b->base < (uintptr_t)element_at(a, a_count);
}

#endif
