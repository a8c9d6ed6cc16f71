#include "core/keys.h"

#include "core/error.h"
#include "core/sizes.h"
#include "optgpu/device.h"
#include "optgpu/fit.h"
#include "optgpu/support.h"

#include <stdbool.h>

static const struct {
    const char *name;
    int last;
} FAMILIES[] = {[KEYS_OF_OUTPUTS] = {"optgpu_output", OPTGPU_OUT_FREEDOM},
                [KEYS_OF_INPUTS] = {"optgpu_input", OPTGPU_IN_OFFSETS},
                [KEYS_OF_OPTIONS] = {"optgpu_option", OPTGPU_MODEL_PRECISION},
                [KEYS_OF_FIT_STATISTICS] = {"optgpu_fit_statistic", OPTGPU_FIT_PROMOTIONS},
                [KEYS_OF_STATISTICS] = {"optgpu_statistic", OPTGPU_STAT_KERNELS_FROM_DISK},
                [KEYS_OF_DEVICES] = {"optgpu_device_property", OPTGPU_DEVICE_HAS_MATRIX_UNITS},
                [KEYS_OF_SCALERS] = {"optgpu_amp_key", OPTGPU_AMP_FLOOR_OVERFLOWS},
                [KEYS_OF_OPERATIONS] = {"optgpu_operation", OPTGPU_OP_CONV2D}};

optgpu_status optgpu_check_key(const char *argument, int key, key_family family) {
    const int found = key / KEYS_PER_FAMILY;
    const bool is_key = key >= 0 && found < COUNT_OF(FAMILIES) && key <= FAMILIES[found].last;
    if (!is_key)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %d, and no %s has that value", argument, key,
                    FAMILIES[family].name);
    if (found != (int)family)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %d, the value of an %s, but must be an %s", argument, key,
                    FAMILIES[found].name, FAMILIES[family].name);
    return OPTGPU_OK;
}
