/* Ends a program that cannot go on, with the library's message. */
#ifndef CHECK_H
#define CHECK_H

#include <optgpu.h>
#include <stdio.h>
#include <stdlib.h>

static inline void stop(const char *message) {
    fprintf(stderr, "error: %s\n", message);
    exit(2);
}

/* Fits that did not converge are a result, not an error: their states say so. */
static inline void check(optgpu_status status) {
    if (status != OPTGPU_OK && status != OPTGPU_NOT_CONVERGED)
        stop(optgpu_last_error());
}

#endif
