/* Which types an operation takes on a device, and on which units it then runs. */
#ifndef OPTGPU_SUPPORT_H
#define OPTGPU_SUPPORT_H

#include "optgpu/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each is the function of that name; OPTGPU_OP_GEMM also stands for its batched forms. */
typedef enum optgpu_operation {
    OPTGPU_OP_GEMM = 7000,
    OPTGPU_OP_GEMM_PACKED = 7001,
    OPTGPU_OP_GEMM_SPARSE = 7002,
    OPTGPU_OP_LAYER_NORM = 7003,
    OPTGPU_OP_ATTENTION = 7004,
    OPTGPU_OP_CONV2D = 7005
} optgpu_operation;

typedef enum optgpu_support {
    OPTGPU_SUPPORT_NONE = 0,
    OPTGPU_SUPPORT_ORDINARY_UNITS = 1,
    OPTGPU_SUPPORT_MATRIX_UNITS = 2 /* tensor cores or XMX; small or thin shapes may still use the others */
} optgpu_support;

/* How large work with inputs of `type` runs. `device` is read as by optgpu_device_get_int. */
optgpu_status optgpu_device_get_support(const char *device, optgpu_operation operation, optgpu_type type,
                                        optgpu_support *support);

#ifdef __cplusplus
}
#endif

#endif
