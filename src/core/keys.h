/* The families of public keys. No two share a value, so a key of the wrong one is refused. */
#ifndef OPTGPU_CORE_KEYS_H
#define OPTGPU_CORE_KEYS_H

#include "optgpu/status.h"

/* In the order of their values. */
typedef enum {
    KEYS_OF_OUTPUTS,
    KEYS_OF_INPUTS,
    KEYS_OF_OPTIONS,
    KEYS_OF_FIT_STATISTICS,
    KEYS_OF_STATISTICS,
    KEYS_OF_DEVICES,
    KEYS_OF_SCALERS,
    KEYS_OF_OPERATIONS
} key_family;

enum { KEYS_PER_FAMILY = 1000 };

/* A key's place in its family, for the arrays that have an element for each. */
#define KEY_INDEX(key) ((int)(key) % KEYS_PER_FAMILY)

/* The refusal calls the key `argument`, and names the family that it does belong to. */
optgpu_status optgpu_check_key(const char *argument, int key, key_family family);
#define REQUIRE_KEY(argument, family) TRY(optgpu_check_key(#argument, (int)(argument), family))

#endif
