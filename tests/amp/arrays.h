/* Test arrays on the host or the device, at any offset, between guards that read as NaN. */
#ifndef TESTS_AMP_ARRAYS_H
#define TESTS_AMP_ARRAYS_H

#include "amp/reference.h"
#include "random.h"

enum { GUARD_BYTES = 256 };

typedef struct {
    optgpu_type type;
    int64_t n;
    int64_t lead_bytes, bytes; /* with the guards */
    char *host;
    char *device; /* NULL for a host array */
} guarded_array;

static inline guarded_array array_open(optgpu_type type, int64_t n, bool on_device, int64_t offset) {
    guarded_array array = {.type = type, .n = n, .lead_bytes = GUARD_BYTES + offset * type_bytes(type)};
    array.bytes = array.lead_bytes + n * type_bytes(type) + GUARD_BYTES;
    array.host = memset(test_memory(array.bytes), 0xff, (size_t)array.bytes);
    if (on_device)
        REQUIRE_OK(optgpu_malloc(test_context(), array.bytes, (void **)&array.device));
    return array;
}

/* Half of them are on the device, and half of them unaligned. */
static inline guarded_array array_anywhere(optgpu_type type, int64_t n, uint64_t *seed) {
    const uint64_t bits = random_bits(seed);
    return array_open(type, n, bits & 1, bits & 2 ? (int64_t)(bits >> 8 & 63) : 0);
}

/* From none to several tiles and parts, with small sizes as likely as large ones. */
static inline int64_t random_size(uint64_t *seed) { return (int64_t)exp2(random_between(seed, -1, 17.5)); }

static inline char *host_element(const guarded_array *array, int64_t i) {
    return array->host + array->lead_bytes + i * type_bytes(array->type);
}

static inline uint64_t bits_at(const guarded_array *array, int64_t i) {
    uint64_t bits = 0;
    memcpy(&bits, host_element(array, i), (size_t)type_bytes(array->type));
    return bits;
}

static inline void set_bits(const guarded_array *array, int64_t i, uint64_t bits) {
    memcpy(host_element(array, i), &bits, (size_t)type_bytes(array->type));
}

static inline long double value_at(const guarded_array *array, int64_t i) {
    return decode(array->type, bits_at(array, i));
}

static inline void set_value(const guarded_array *array, int64_t i, long double value) {
    set_bits(array, i, encode(array->type, value));
}

/* Either sign, and magnitudes from 2^lowest to below 2^(highest + 1), which must be normal or subnormal. */
static inline void fill_randomly(const guarded_array *array, int lowest, int highest, uint64_t *seed) {
    const uint64_t first = encode(array->type, ldexpl(1, lowest)),
                   end = encode(array->type, ldexpl(2, highest));
    REQUIRE(end > first);
    for (int64_t i = 0; i < array->n; i++)
        set_bits(array, i,
                 (first + random_bits(seed) % (end - first)) | (random_bits(seed) & sign_bit(array->type)));
}

static inline long double *values_of(const guarded_array *array) {
    long double *values = TEST_ARRAY(long double, array->n);
    for (int64_t i = 0; i < array->n; i++)
        values[i] = value_at(array, i);
    return values;
}

static inline long double squares_of(const long double *values, int64_t n) {
    long double sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += values[i] * values[i];
    return sum;
}

/* The address to give the library. */
static inline void *array_send(const guarded_array *array) {
    if (array->device)
        REQUIRE_OK(optgpu_copy(test_context(), array->device, array->host, array->bytes));
    return (array->device ? array->device : array->host) + array->lead_bytes;
}

/* The host's copy stays readable. */
static inline void array_close(const guarded_array *array) {
    if (array->device)
        REQUIRE_OK(optgpu_copy(test_context(), array->host, array->device, array->bytes));
    REQUIRE_OK(optgpu_free(test_context(), array->device));
    int damaged = 0;
    for (int64_t i = 0; i < GUARD_BYTES; i++)
        damaged += array->host[array->lead_bytes - 1 - i] != (char)0xff ||
                   array->host[array->bytes - 1 - i] != (char)0xff;
    CHECK_EQUAL(damaged, 0);
}

static inline bool is_left_out(optgpu_type type) { return type == OPTGPU_F64 && !test_device_has_fp64(); }

#endif
