/* Advice on a matrix product, before it is made. Nothing is computed or timed. */
#ifndef OPTGPU_HINTS_H
#define OPTGPU_HINTS_H

#include "optgpu/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A buffer of this many bytes holds the text of any hints. */
#define OPTGPU_HINTS_TEXT_BYTES 1024

typedef enum optgpu_hint {
    OPTGPU_HINT_PAD = 1,                        /* the matrix units are fed faster at the padded sizes */
    OPTGPU_HINT_TOO_SMALL_FOR_MATRIX_UNITS = 2, /* they take the type, but this shape gains little from them */
    OPTGPU_HINT_TOO_SMALL_FOR_GPU = 4,          /* with host arrays, "auto" leaves it on the CPU */
    OPTGPU_HINT_TYPE_NOT_ON_MATRIX_UNITS = 8,   /* also if the device has none */
    OPTGPU_HINT_NO_CUBLAS = 16                  /* it is missing, so a slower kernel takes its place */
} optgpu_hint;

/* For `count` products of m x k by k x n, as by optgpu_gemm or optgpu_gemm_strided_batched. `device` is read as
 * by optgpu_device_get_int. *hints receives a sum of optgpu_hint values. Unless it is NULL, `padded` receives
 * the m, n and k to use, which differ from those given only with OPTGPU_HINT_PAD. A packed type is refused;
 * optgpu_device_get_support says where optgpu_gemm_packed runs. */
optgpu_status optgpu_gemm_hints(const char *device, optgpu_type input, int64_t m, int64_t n, int64_t k,
                                int64_t count, int *hints, int64_t *padded);

/* The same as a line of text for each hint, each ending in a newline. Without hints the text is empty. */
optgpu_status optgpu_gemm_hints_text(const char *device, optgpu_type input, int64_t m, int64_t n, int64_t k,
                                     int64_t count, char *text, int64_t capacity);

#ifdef __cplusplus
}
#endif

#endif
