#include "gpu/devices.h"

#include "core/error.h"
#include "core/isa.h"
#include "core/keys.h"
#include "core/sizes.h"
#include "gpu/fork.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

static const gpu_backend *const backends[] = {&optgpu_cuda_backend, &optgpu_level_zero_backend};
static const device_ref CPU = {NULL, 0};

static optgpu_status start_driver(const gpu_backend *backend, int *count) {
    TRY(optgpu_check_driver_is_own(backend));
    TRY(backend->count(count));
    optgpu_note_driver_started(backend);
    return OPTGPU_OK;
}

static int count_or_zero(const gpu_backend *backend) {
    int count = 0;
    return start_driver(backend, &count) == OPTGPU_OK ? count : 0;
}

/* Accepts "" and ":N". */
static bool read_ordinal(const char *suffix, long *ordinal) {
    *ordinal = 0;
    if (*suffix == '\0')
        return true;
    if (*suffix != ':' || suffix[1] < '0' || suffix[1] > '9')
        return false;
    char *end = NULL;
    *ordinal = strtol(suffix + 1, &end, 10);
    return *end == '\0';
}

optgpu_status optgpu_device_find(const char *name, device_ref *device, bool *automatic) {
    const char *origin = name ? "device" : "OPTGPU_DEVICE";
    if (!name) {
        name = getenv("OPTGPU_DEVICE");
        name = name && *name ? name : "auto";
    }
    *device = CPU;
    *automatic = strcmp(name, "auto") == 0;
    if (*automatic || strcmp(name, "cpu") == 0)
        return OPTGPU_OK;
    for (int i = 0; i < COUNT_OF(backends); i++) {
        const size_t length = strlen(backends[i]->name);
        long ordinal = 0;
        if (strncmp(name, backends[i]->name, length) != 0 || !read_ordinal(name + length, &ordinal))
            continue;
        int count = 0;
        TRY(start_driver(backends[i], &count));
        if (ordinal >= count)
            return FAIL(OPTGPU_DEVICE_UNAVAILABLE,
                        "there is no device %.60s; the last one that the driver reports is %s:%d", name,
                        backends[i]->name, count - 1);
        *device = (device_ref){backends[i], (int)ordinal};
        return OPTGPU_OK;
    }
    return FAIL(OPTGPU_INVALID_ARGUMENT, "%s is '%.60s', but must be cpu, cuda[:N], level-zero[:N] or auto",
                origin, name);
}

device_ref optgpu_device_best(void) {
    device_ref best = CPU;
    int64_t most_units = 0;
    for (int i = 0; i < COUNT_OF(backends) && !best.backend; i++) {
        for (int ordinal = 0, count = count_or_zero(backends[i]); ordinal < count; ordinal++) {
            device_description description;
            if (backends[i]->describe(ordinal, &description) == OPTGPU_OK &&
                description.compute_units > most_units) {
                best = (device_ref){backends[i], ordinal};
                most_units = description.compute_units;
            }
        }
    }
    return best;
}

device_ref optgpu_device_holding(const void *address) {
    device_ref holder = CPU;
    for (int i = 0; address && i < COUNT_OF(backends); i++) {
        int ordinal = 0;
        if (backends[i]->locate && !optgpu_driver_is_inherited(backends[i]) &&
            backends[i]->locate(address, &ordinal))
            holder = (device_ref){backends[i], ordinal};
        if (holder.backend && holder.ordinal >= 0)
            break;
    }
    return holder;
}

void optgpu_device_format(device_ref device, char id[DEVICE_ID_BYTES]) {
    if (device.backend)
        snprintf(id, DEVICE_ID_BYTES, "%s:%d", device.backend->name, device.ordinal);
    else
        snprintf(id, DEVICE_ID_BYTES, "cpu");
}

static void name_cpu(const struct utsname *system, char name[OPTGPU_DEVICE_TEXT_BYTES]) {
    snprintf(name, OPTGPU_DEVICE_TEXT_BYTES, "%s", system->machine);
#ifdef __x86_64__
    const unsigned first_brand_leaf = 0x80000002;
    unsigned brand[4][4] = {{0}};
    for (unsigned i = 0; i < 3; i++)
        __get_cpuid(first_brand_leaf + i, &brand[i][0], &brand[i][1], &brand[i][2], &brand[i][3]);
    const char *text = (const char *)brand;
    int length = (int)strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    if (length > 0)
        snprintf(name, OPTGPU_DEVICE_TEXT_BYTES, "%.*s", length, text);
#endif
}

static void describe_cpu(device_description *description) {
    struct utsname system = {0};
    *description = (device_description){.largest_group = 1, .subgroup_size = 1, .has_fp64 = true};
    uname(&system);
    name_cpu(&system, description->name);
    snprintf(description->driver, sizeof description->driver, "%s %s", system.sysname, system.release);
    snprintf(description->architecture, sizeof description->architecture, "%s",
             optgpu_isa_name(optgpu_best_isa()));
    description->compute_units = omp_get_num_procs();
    description->memory_bytes = description->largest_allocation =
        sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static optgpu_status describe(const char *name, device_description *description) {
    device_ref device = CPU;
    bool automatic = false;
    TRY(optgpu_device_find(name, &device, &automatic));
    if (automatic)
        device = optgpu_device_best();
    if (device.backend)
        return device.backend->describe(device.ordinal, description);
    describe_cpu(description);
    return OPTGPU_OK;
}

optgpu_status optgpu_give_text(const char *source, char *text, int64_t capacity) {
    const size_t bytes = strlen(source) + 1;
    if (capacity < (int64_t)bytes)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "capacity is %" PRId64 ", but the text needs %zu bytes", capacity,
                    bytes);
    memcpy(text, source, bytes);
    return OPTGPU_OK;
}

optgpu_status optgpu_device_count(int64_t *count) {
    REQUIRE_POINTER(count);
    *count = 1;
    for (int i = 0; i < COUNT_OF(backends); i++)
        *count += count_or_zero(backends[i]);
    return OPTGPU_OK;
}

optgpu_status optgpu_device_id(int64_t index, char *id, int64_t capacity) {
    REQUIRE_POINTER(id);
    REQUIRE_NOT_NEGATIVE(index);
    device_ref device = CPU;
    int64_t listed = 1;
    for (int i = 0; i < COUNT_OF(backends) && index >= listed; i++) {
        const int count = count_or_zero(backends[i]);
        if (index < listed + count)
            device = (device_ref){backends[i], (int)(index - listed)};
        listed += count;
    }
    if (index >= listed)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "index is %" PRId64 ", but the last device has index %" PRId64,
                    index, listed - 1);
    char text[DEVICE_ID_BYTES];
    optgpu_device_format(device, text);
    return optgpu_give_text(text, id, capacity);
}

optgpu_status optgpu_device_get_text(const char *device, optgpu_device_property key, char *text,
                                     int64_t capacity) {
    REQUIRE_POINTER(text);
    REQUIRE_KEY(key, KEYS_OF_DEVICES);
    device_description description;
    TRY(describe(device, &description));
    switch (key) {
    case OPTGPU_DEVICE_NAME:
        return optgpu_give_text(description.name, text, capacity);
    case OPTGPU_DEVICE_DRIVER:
        return optgpu_give_text(description.driver, text, capacity);
    case OPTGPU_DEVICE_ARCHITECTURE:
        return optgpu_give_text(description.architecture, text, capacity);
    default:
        return FAIL(OPTGPU_INVALID_ARGUMENT, "key is %d, which is not a text property", (int)key);
    }
}

optgpu_status optgpu_device_get_int(const char *device, optgpu_device_property key, int64_t *value) {
    REQUIRE_POINTER(value);
    REQUIRE_KEY(key, KEYS_OF_DEVICES);
    device_description description;
    TRY(describe(device, &description));
    const int64_t values[] = {[KEY_INDEX(OPTGPU_DEVICE_COMPUTE_UNITS)] = description.compute_units,
                              [KEY_INDEX(OPTGPU_DEVICE_MEMORY_BYTES)] = description.memory_bytes,
                              [KEY_INDEX(OPTGPU_DEVICE_LARGEST_ALLOCATION)] = description.largest_allocation,
                              [KEY_INDEX(OPTGPU_DEVICE_LOCAL_MEMORY_BYTES)] = description.local_memory_bytes,
                              [KEY_INDEX(OPTGPU_DEVICE_LARGEST_GROUP)] = description.largest_group,
                              [KEY_INDEX(OPTGPU_DEVICE_SUBGROUP_SIZE)] = description.subgroup_size,
                              [KEY_INDEX(OPTGPU_DEVICE_HAS_FP16)] = description.has_fp16,
                              [KEY_INDEX(OPTGPU_DEVICE_HAS_FP64)] = description.has_fp64,
                              [KEY_INDEX(OPTGPU_DEVICE_HAS_MATRIX_UNITS)] =
                                  description.matrix_tiles[OPTGPU_F16].k > 0};
    if (key < OPTGPU_DEVICE_COMPUTE_UNITS)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "key is %d, which is not an integer property", (int)key);
    *value = values[KEY_INDEX(key)];
    return OPTGPU_OK;
}

optgpu_status optgpu_device_get_matrix_tile(const char *device, optgpu_type type, int64_t *m, int64_t *n,
                                            int64_t *k) {
    REQUIRE_POINTER(m);
    REQUIRE_POINTER(n);
    REQUIRE_POINTER(k);
    type = is_packed_type(type) ? OPTGPU_I8 : type;
    if (!is_type(type))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "type is %d, and no optgpu_type has that value", (int)type);
    device_description description;
    TRY(describe(device, &description));
    *m = description.matrix_tiles[type].m;
    *n = description.matrix_tiles[type].n;
    *k = description.matrix_tiles[type].k;
    return OPTGPU_OK;
}

optgpu_status optgpu_device_recommend_precision(const char *device, optgpu_type *type) {
    REQUIRE_POINTER(type);
    device_description description;
    TRY(describe(device, &description));
    const matrix_tile *tiles = description.matrix_tiles;
    *type = tiles[OPTGPU_BF16].k > 0 ? OPTGPU_BF16 : tiles[OPTGPU_F16].k > 0 ? OPTGPU_F16 : OPTGPU_F32;
    return OPTGPU_OK;
}
