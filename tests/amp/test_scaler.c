#include "random.h"
#include "support/harness.h"

static optgpu_amp_scaler *create(void) {
    optgpu_amp_scaler *scaler = NULL;
    REQUIRE_OK(optgpu_amp_scaler_create(&scaler));
    return scaler;
}

static double scale_after(optgpu_amp_scaler *scaler, int steps, int overflow) {
    for (int step = 0; step < steps; step++)
        REQUIRE_OK(optgpu_amp_scaler_update(scaler, overflow));
    return optgpu_amp_scaler_scale(scaler);
}

TEST(the_scale_grows_and_backs_off_within_its_limits) {
    optgpu_amp_scaler *scaler = create();
    CHECK_EQUAL(scale_after(scaler, 1999, 0), 65536);
    CHECK_EQUAL(scale_after(scaler, 1, 0), 131072);
    CHECK_EQUAL(scale_after(scaler, 1999, 0), 131072);
    CHECK_EQUAL(scale_after(scaler, 1, -7), 65536);
    CHECK_EQUAL(scale_after(scaler, 1999, 0), 65536);
    CHECK_EQUAL(scale_after(scaler, 20000, 0), 1 << 20);
    CHECK_EQUAL(scale_after(scaler, 19, 1), 2);
    CHECK_EQUAL(scale_after(scaler, 5, 1), 1);
    optgpu_amp_scaler_destroy(scaler);
}

TEST(continued_overflow_at_the_floor_is_reported) {
    optgpu_amp_scaler *scaler = create();
    CHECK_EQUAL(scale_after(scaler, 16 + 9, 1), 1);
    CHECK_FAILS(optgpu_amp_scaler_update(scaler, 1), OPTGPU_OVERFLOW,
                "10 steps in a row overflowed at the smallest loss scale, 1;");
    CHECK_FAILS(optgpu_amp_scaler_update(scaler, 1), OPTGPU_OVERFLOW, "11 steps");
    CHECK_EQUAL(scale_after(scaler, 1, 0), 1);
    CHECK_EQUAL(scale_after(scaler, 9, 1), 1);
    optgpu_amp_scaler_destroy(scaler);
}

TEST(every_key_has_its_effect) {
    optgpu_amp_scaler *scaler = create();
    REQUIRE_OK(optgpu_amp_scaler_set(scaler, OPTGPU_AMP_MAX_SCALE, 100));
    CHECK_EQUAL(optgpu_amp_scaler_scale(scaler), 100);
    const double values[OPTGPU_AMP_KEY_COUNT] = {8, 0.75, 100, 3, 0.25, 5, 2, 4, 1};
    for (int k = 0; k < OPTGPU_AMP_KEY_COUNT; k++) {
        const optgpu_amp_key key = (optgpu_amp_key)(OPTGPU_AMP_SCALE + k);
        double value = 0;
        REQUIRE_OK(optgpu_amp_scaler_set(scaler, key, values[k]));
        REQUIRE_OK(optgpu_amp_scaler_get(scaler, key, &value));
        CHECK_EQUAL(value, values[k]);
    }
    CHECK_EQUAL(scale_after(scaler, 1, 0), 24);
    CHECK_EQUAL(scale_after(scaler, 9, 0), 72);
    CHECK_EQUAL(scale_after(scaler, 1, 0), 100);
    CHECK_EQUAL(scale_after(scaler, 1, 1), 25);
    CHECK_EQUAL(scale_after(scaler, 3, 1), 0.75);
    REQUIRE_OK(optgpu_amp_scaler_set(scaler, OPTGPU_AMP_FLOOR_OVERFLOWS, 1));
    CHECK_FAILS(optgpu_amp_scaler_update(scaler, 1), OPTGPU_OVERFLOW, "2 steps");
    REQUIRE_OK(optgpu_amp_scaler_set(scaler, OPTGPU_AMP_MIN_SCALE, 16));
    CHECK_EQUAL(optgpu_amp_scaler_scale(scaler), 16);
    optgpu_amp_scaler_destroy(scaler);
}

/* The limits lie outside the defaults, so the keys could not be restored one by one in every order. */
TEST(a_resumed_run_equals_an_unbroken_one) {
    optgpu_amp_scaler *unbroken = create();
    double state[OPTGPU_AMP_KEY_COUNT] = {0x1p23, 0x1p22, 0x1p25, 1.7, 0.6, 3, 2, 0, 0};
    REQUIRE_OK(optgpu_amp_scaler_restore(unbroken, OPTGPU_AMP_KEY_COUNT, state));
    uint64_t seed = 1;
    int errors = 0, at_ceiling = 0;
    for (int step = 0; step < 2000; step++) {
        optgpu_amp_scaler *resumed = create();
        REQUIRE_OK(optgpu_amp_scaler_restore(resumed, OPTGPU_AMP_KEY_COUNT, state));
        const int overflow = random_between(&seed, 0, 1) < 0.25;
        const optgpu_status status = optgpu_amp_scaler_update(unbroken, overflow);
        CHECK_EQUAL(optgpu_amp_scaler_update(resumed, overflow), status);
        const double scale = optgpu_amp_scaler_scale(resumed);
        CHECK(scale == optgpu_amp_scaler_scale(unbroken) && scale >= 0x1p22 && scale <= 0x1p25);
        errors += status == OPTGPU_OVERFLOW;
        at_ceiling += scale == 0x1p25;
        REQUIRE_OK(optgpu_amp_scaler_save(resumed, OPTGPU_AMP_KEY_COUNT, state));
        optgpu_amp_scaler_destroy(resumed);
    }
    CHECK(errors > 0 && at_ceiling > 0);
    optgpu_amp_scaler_destroy(unbroken);
}

TEST(a_bad_setting_leaves_the_scaler_alone) {
    static const struct {
        optgpu_amp_key key;
        double value;
        const char *message;
    } cases[] = {{OPTGPU_AMP_SCALE, 0.5, "OPTGPU_AMP_SCALE is 0.5, but its limits are 1 and"},
                 {OPTGPU_AMP_SCALE, (double)NAN, "OPTGPU_AMP_SCALE is"},
                 {OPTGPU_AMP_MIN_SCALE, 0, "OPTGPU_AMP_MIN_SCALE is 0"},
                 {OPTGPU_AMP_MIN_SCALE, 0x1p21, "is above OPTGPU_AMP_MAX_SCALE"},
                 {OPTGPU_AMP_MAX_SCALE, HUGE_VAL, "OPTGPU_AMP_MAX_SCALE is inf"},
                 {OPTGPU_AMP_GROWTH_FACTOR, 0.9, "OPTGPU_AMP_GROWTH_FACTOR"},
                 {OPTGPU_AMP_BACKOFF_FACTOR, 1, "below 1"},
                 {OPTGPU_AMP_GROWTH_INTERVAL, 2.5, "a whole number"},
                 {OPTGPU_AMP_FLOOR_PATIENCE, 0, "OPTGPU_AMP_FLOOR_PATIENCE"},
                 {OPTGPU_AMP_CLEAN_STEPS, -1, "OPTGPU_AMP_CLEAN_STEPS"},
                 {OPTGPU_AMP_SCALE + OPTGPU_AMP_KEY_COUNT, 1, "key is 6009"}};
    optgpu_amp_scaler *scaler = create();
    double before[OPTGPU_AMP_KEY_COUNT], after[OPTGPU_AMP_KEY_COUNT];
    REQUIRE_OK(optgpu_amp_scaler_save(scaler, OPTGPU_AMP_KEY_COUNT, before));
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_FAILS(optgpu_amp_scaler_set(scaler, cases[i].key, cases[i].value), OPTGPU_INVALID_ARGUMENT,
                    cases[i].message);
    CHECK_FAILS(optgpu_amp_scaler_restore(scaler, 3, (const double[]){4, 2, -8}), OPTGPU_INVALID_ARGUMENT,
                "OPTGPU_AMP_MAX_SCALE is -8");
    CHECK_FAILS(optgpu_amp_scaler_save(scaler, OPTGPU_AMP_KEY_COUNT + 1, after), OPTGPU_INVALID_ARGUMENT,
                "count");
    CHECK_FAILS(optgpu_amp_scaler_get(scaler, OPTGPU_AMP_SCALE, NULL), OPTGPU_INVALID_ARGUMENT,
                "value is NULL");
    CHECK_FAILS(optgpu_amp_scaler_update(NULL, 0), OPTGPU_INVALID_ARGUMENT, "scaler is NULL");
    CHECK(isnan(optgpu_amp_scaler_scale(NULL)));
    REQUIRE_OK(optgpu_amp_scaler_save(scaler, OPTGPU_AMP_KEY_COUNT, after));
    for (int key = 0; key < OPTGPU_AMP_KEY_COUNT; key++)
        CHECK_EQUAL(after[key], before[key]);
    optgpu_amp_scaler_destroy(scaler);
}
