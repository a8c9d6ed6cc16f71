/* The devices of this machine, as their drivers report them. Listing devices starts those drivers. */
#ifndef OPTGPU_DEVICE_H
#define OPTGPU_DEVICE_H

#include "optgpu/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A buffer of this many bytes holds any text that the calls below return. */
#define OPTGPU_DEVICE_TEXT_BYTES 256

typedef enum optgpu_device_property {
    OPTGPU_DEVICE_NAME = 5000,               /* text: the product's name */
    OPTGPU_DEVICE_DRIVER = 5001,             /* text: the driver and its version */
    OPTGPU_DEVICE_ARCHITECTURE = 5002,       /* text: such as "sm_90", "avx2" or an Intel GPU's device id */
    OPTGPU_DEVICE_COMPUTE_UNITS = 5003,      /* int: multiprocessors, Xe-cores, or hardware threads */
    OPTGPU_DEVICE_MEMORY_BYTES = 5004,       /* int */
    OPTGPU_DEVICE_LARGEST_ALLOCATION = 5005, /* int: in bytes */
    OPTGPU_DEVICE_LOCAL_MEMORY_BYTES = 5006, /* int: what a group of threads may share; 0 on the CPU */
    OPTGPU_DEVICE_LARGEST_GROUP = 5007,      /* int: in threads; 1 on the CPU */
    OPTGPU_DEVICE_SUBGROUP_SIZE = 5008,      /* int: a warp, or the smallest sub-group; 1 without any */
    OPTGPU_DEVICE_HAS_FP16 = 5009,           /* int: 1 or 0 */
    OPTGPU_DEVICE_HAS_FP64 = 5010,           /* int: 1 or 0 */
    OPTGPU_DEVICE_HAS_MATRIX_UNITS = 5011    /* int: 1 for tensor cores or XMX, else 0 */
} optgpu_device_property;

/* Counts the CPU, which is device 0, and every GPU. */
optgpu_status optgpu_device_count(int64_t *count);

/* The text that selects the device at `index`, such as "cpu" or "cuda:0". */
optgpu_status optgpu_device_id(int64_t index, char *id, int64_t capacity);

/* A text property; a `capacity` too small for it is refused. `device` is read as by optgpu_context_create, and
 * "auto" means the device that large work would go to. */
optgpu_status optgpu_device_get_text(const char *device, optgpu_device_property key, char *text,
                                     int64_t capacity);

/* An int property of a device that is named in the same way. */
optgpu_status optgpu_device_get_int(const char *device, optgpu_device_property key, int64_t *value);

/* The product, m x k by k x n, that the matrix units compute at once from inputs of `type`. All three are 0 if
 * they do not take the type, or if the device has none. Packed types are multiplied as OPTGPU_I8. */
optgpu_status optgpu_device_get_matrix_tile(const char *device, optgpu_type type, int64_t *m, int64_t *n,
                                            int64_t *k);

/* The input type for large matrix products whose inputs need only two or three digits: OPTGPU_BF16 if the
 * matrix units take it, since it has fp32's range; else OPTGPU_F16 if they take that; else OPTGPU_F32. */
optgpu_status optgpu_device_recommend_precision(const char *device, optgpu_type *type);

#ifdef __cplusplus
}
#endif

#endif
