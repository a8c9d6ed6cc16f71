/* Models that the caller's own code evaluates. */
#ifndef OPTGPU_CALLBACK_H
#define OPTGPU_CALLBACK_H

#include "optgpu/model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct optgpu_request optgpu_request;

typedef enum optgpu_callback_flag {
    OPTGPU_HAS_JACOBIAN = 1,
    OPTGPU_ROW_BLOCKS = 2,
    OPTGPU_MANY_FITS = 4,
    OPTGPU_DEVICE_ARRAYS = 8,
    OPTGPU_THREAD_SAFE = 16
} optgpu_callback_flag;

typedef int (*optgpu_evaluate_fn)(void *user, const optgpu_request *request, const void *parameters,
                                  void *values, void *jacobian);

#ifdef __cplusplus
}
#endif

#endif
