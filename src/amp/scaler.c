/* The loss scaler. Its whole state is one number for each key. */
#include "optgpu/amp.h"

#include "core/error.h"
#include "core/keys.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define AT(name) KEY_INDEX(OPTGPU_AMP_##name)

struct optgpu_amp_scaler {
    double values[OPTGPU_AMP_KEY_COUNT];
};

typedef struct {
    double lowest, highest;
    bool is_whole;
    const char *text;
} value_range;

#define LARGEST_COUNT 0x1p53

/* A scale and its reciprocal are both normal floats. */
static const value_range SCALES = {0x1p-126, 0x1p126, false, "from 2^-126 to 2^126"};
static const value_range GROWTHS = {1, DBL_MAX, false, "finite and at least 1"};
static const value_range BACKOFFS = {DBL_TRUE_MIN, 1 - DBL_EPSILON / 2, false, "above 0 and below 1"};
static const value_range LENGTHS = {1, LARGEST_COUNT, true, "a whole number from 1 to 2^53"};
static const value_range COUNTS = {0, LARGEST_COUNT, true, "a whole number from 0 to 2^53"};

#define KEY(name, start, range) [KEY_INDEX(name)] = {#name, start, &range}
static const struct {
    const char *name;
    double start;
    const value_range *range;
} KEYS[OPTGPU_AMP_KEY_COUNT] = {
    KEY(OPTGPU_AMP_SCALE, 65536, SCALES),          KEY(OPTGPU_AMP_MIN_SCALE, 1, SCALES),
    KEY(OPTGPU_AMP_MAX_SCALE, 0x1p20, SCALES),     KEY(OPTGPU_AMP_GROWTH_FACTOR, 2, GROWTHS),
    KEY(OPTGPU_AMP_BACKOFF_FACTOR, 0.5, BACKOFFS), KEY(OPTGPU_AMP_GROWTH_INTERVAL, 2000, LENGTHS),
    KEY(OPTGPU_AMP_FLOOR_PATIENCE, 10, LENGTHS),   KEY(OPTGPU_AMP_CLEAN_STEPS, 0, COUNTS),
    KEY(OPTGPU_AMP_FLOOR_OVERFLOWS, 0, COUNTS)};

static double within_limits(const double *values, double scale) {
    return fmax(values[AT(MIN_SCALE)], fmin(scale, values[AT(MAX_SCALE)]));
}

static optgpu_status check_value(int key, double value) {
    const value_range *range = KEYS[key].range;
    if (value >= range->lowest && value <= range->highest && (!range->is_whole || value == floor(value)))
        return OPTGPU_OK;
    return FAIL_AT(OPTGPU_INVALID_ARGUMENT, key, "%s is %g, but must be %s", KEYS[key].name, value,
                   range->text);
}

static optgpu_status adopt(optgpu_amp_scaler *scaler, const optgpu_amp_scaler *wanted) {
    const double *values = wanted->values;
    for (int key = 0; key < OPTGPU_AMP_KEY_COUNT; key++)
        TRY(check_value(key, values[key]));
    const double scale = values[AT(SCALE)], lowest = values[AT(MIN_SCALE)], highest = values[AT(MAX_SCALE)];
    if (lowest > highest)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "OPTGPU_AMP_MIN_SCALE (%g) is above OPTGPU_AMP_MAX_SCALE (%g)",
                    lowest, highest);
    if (scale < lowest || scale > highest)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "OPTGPU_AMP_SCALE is %g, but its limits are %g and %g", scale,
                    lowest, highest);
    *scaler = *wanted;
    return OPTGPU_OK;
}

static optgpu_status check_state(const optgpu_amp_scaler *scaler, int64_t count, const double *values) {
    REQUIRE_POINTER(scaler);
    REQUIRE_POINTER(values);
    if (count < 0 || count > OPTGPU_AMP_KEY_COUNT)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "count is %" PRId64 ", but a scaler has %d keys", count,
                    OPTGPU_AMP_KEY_COUNT);
    return OPTGPU_OK;
}

optgpu_status optgpu_amp_scaler_create(optgpu_amp_scaler **scaler) {
    REQUIRE_POINTER(scaler);
    *scaler = malloc(sizeof **scaler);
    if (!*scaler)
        return FAIL_NO_MEMORY("the scaler");
    for (int key = 0; key < OPTGPU_AMP_KEY_COUNT; key++)
        (*scaler)->values[key] = KEYS[key].start;
    return OPTGPU_OK;
}

void optgpu_amp_scaler_destroy(optgpu_amp_scaler *scaler) { free(scaler); }

static void count_clean_step(double *values) {
    values[AT(FLOOR_OVERFLOWS)] = 0;
    if (++values[AT(CLEAN_STEPS)] < values[AT(GROWTH_INTERVAL)])
        return;
    values[AT(CLEAN_STEPS)] = 0;
    values[AT(SCALE)] = within_limits(values, values[AT(SCALE)] * values[AT(GROWTH_FACTOR)]);
}

optgpu_status optgpu_amp_scaler_update(optgpu_amp_scaler *scaler, int overflow) {
    REQUIRE_POINTER(scaler);
    double *values = scaler->values;
    if (!overflow) {
        count_clean_step(values);
        return OPTGPU_OK;
    }
    const double scale = values[AT(SCALE)];
    const double at_floor = scale == values[AT(MIN_SCALE)] ? values[AT(FLOOR_OVERFLOWS)] + 1 : 0;
    values[AT(SCALE)] = within_limits(values, scale * values[AT(BACKOFF_FACTOR)]);
    values[AT(CLEAN_STEPS)] = 0;
    values[AT(FLOOR_OVERFLOWS)] = at_floor;
    if (at_floor < values[AT(FLOOR_PATIENCE)])
        return OPTGPU_OK;
    return FAIL(
        OPTGPU_OVERFLOW,
        "%.0f steps in a row overflowed at the smallest loss scale, %g; look for an infinity or a NaN in "
        "the data or the model, use a wider type, or lower OPTGPU_AMP_MIN_SCALE",
        at_floor, scale);
}

double optgpu_amp_scaler_scale(const optgpu_amp_scaler *scaler) {
    return scaler ? scaler->values[AT(SCALE)] : (double)NAN;
}

optgpu_status optgpu_amp_scaler_set(optgpu_amp_scaler *scaler, optgpu_amp_key key, double value) {
    REQUIRE_POINTER(scaler);
    REQUIRE_KEY(key, KEYS_OF_SCALERS);
    TRY(check_value(KEY_INDEX(key), value));
    optgpu_amp_scaler wanted = *scaler;
    wanted.values[KEY_INDEX(key)] = value;
    if (key != OPTGPU_AMP_SCALE)
        wanted.values[AT(SCALE)] = within_limits(wanted.values, wanted.values[AT(SCALE)]);
    return adopt(scaler, &wanted);
}

optgpu_status optgpu_amp_scaler_get(const optgpu_amp_scaler *scaler, optgpu_amp_key key, double *value) {
    REQUIRE_POINTER(scaler);
    REQUIRE_POINTER(value);
    REQUIRE_KEY(key, KEYS_OF_SCALERS);
    *value = scaler->values[KEY_INDEX(key)];
    return OPTGPU_OK;
}

optgpu_status optgpu_amp_scaler_save(const optgpu_amp_scaler *scaler, int64_t count, double *values) {
    TRY(check_state(scaler, count, values));
    memcpy(values, scaler->values, (size_t)count * sizeof *values);
    return OPTGPU_OK;
}

optgpu_status optgpu_amp_scaler_restore(optgpu_amp_scaler *scaler, int64_t count, const double *values) {
    TRY(check_state(scaler, count, values));
    optgpu_amp_scaler wanted = *scaler;
    memcpy(wanted.values, values, (size_t)count * sizeof *values);
    return adopt(scaler, &wanted);
}
