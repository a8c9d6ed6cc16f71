/* Finds devices by name, by address and by merit. */
#ifndef OPTGPU_GPU_DEVICES_H
#define OPTGPU_GPU_DEVICES_H

#include "gpu/backend.h"

/* A GPU, or the CPU if `backend` is NULL. */
typedef struct {
    const gpu_backend *backend;
    int ordinal;
} device_ref;

enum { DEVICE_ID_BYTES = 32 };

/* Reads a device's name and checks that it exists. "auto" only sets *automatic, and starts no driver. */
optgpu_status optgpu_device_find(const char *name, device_ref *device, bool *automatic);

/* The first back end's GPU with the most compute units, since those of different makers do not compare.
 * Without a GPU, the CPU. */
device_ref optgpu_device_best(void);

device_ref optgpu_device_holding(const void *address); /* Ordinal -1, and a message, if a driver fails. */

void optgpu_device_format(device_ref device, char id[DEVICE_ID_BYTES]);

/* Copies text into a caller's buffer, or refuses one that is too small. */
optgpu_status optgpu_give_text(const char *source, char *text, int64_t capacity);

#endif
