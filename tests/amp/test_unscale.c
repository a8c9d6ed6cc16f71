#include "amp/arrays.h"

typedef struct {
    int overflow;
    double norm;
} outcome;

static outcome unscale(const guarded_array *x, double scale, const guarded_array *y) {
    outcome got = {-1, -1};
    REQUIRE_OK(optgpu_amp_unscale(test_context(), x->type, x->n, array_send(x), scale, array_send(y),
                                  &got.overflow, &got.norm));
    return got;
}

/* A power of two gives exact results; any other scale rounds the reciprocal and the product. */
static void check_unscaling(const guarded_array *x, double scale, const guarded_array *y) {
    const long double *inputs = values_of(x);
    const outcome got = unscale(x, scale, y), again = unscale(x, scale, y);
    CHECK(got.overflow == 0 && got.norm == again.norm);
    array_close(x);
    if (y != x)
        array_close(y);
    const long double *results = values_of(y), epsilon = ldexpl(1, -fraction_bits(y->type));
    const long double smallest = ldexpl(1, lowest_exponent(y->type));
    const bool is_exact = scale == exp2(logb(scale));
    int wrong = 0;
    for (int64_t i = 0; i < x->n; i++) {
        const long double wanted = inputs[i] / (long double)scale;
        wrong += is_exact ? bits_at(y, i) != encode(y->type, wanted)
                          : !(fabsl(results[i] - wanted) <= 1.01L * epsilon * fabsl(wanted) + smallest);
    }
    CHECK_THAT(wrong == 0, "%s: %d of %ld are wrong at scale %g", type_name(x->type), wrong, x->n, scale);
    const double norm = (double)sqrtl(squares_of(results, x->n));
    CHECK_NEAR(got.norm, norm, isinf(norm) ? 0 : 4 * (double)epsilon * norm + 0x1p-1074);
}

/* A copy of the host's side is sent for each call, so in place only device arrays can be unscaled twice. */
static void check_random_arrays(optgpu_type type, uint64_t *seed) {
    for (int round = 0; round < 24; round++) {
        const int64_t n = random_size(seed);
        const bool in_place = type == sum_type(type) && round % 4 == 0 && test_device_is_gpu();
        const guarded_array x = in_place ? array_open(type, n, true, round) : array_anywhere(type, n, seed);
        const guarded_array y = in_place ? x : array_anywhere(sum_type(type), n, seed);
        const int lowest = (int)random_between(seed, lowest_exponent(type), highest_exponent(type));
        fill_randomly(&x, lowest, round % 3 ? lowest : highest_exponent(type), seed);
        check_unscaling(&x, round % 2 ? random_between(seed, 1, 1000) : exp2(round), in_place ? &x : &y);
    }
}

/* Their squares overflow or underflow. */
static void check_extremes(optgpu_type type, uint64_t *seed) {
    const int exponents[] = {lowest_exponent(type), lowest_exponent(type) / 2, highest_exponent(type) / 2 - 3,
                             highest_exponent(type) - 9, highest_exponent(type)};
    for (int i = 0; i < COUNT_OF(exponents); i++) {
        const guarded_array x = array_anywhere(type, 9000, seed), y = array_anywhere(sum_type(type), x.n, seed);
        fill_randomly(&x, exponents[i], exponents[i], seed);
        check_unscaling(&x, 1, &y);
    }
}

static void check_overflows(optgpu_type type, uint64_t *seed) {
    const guarded_array x = array_open(type, 20000, true, 3), y = array_open(sum_type(type), x.n, true, 0);
    fill_randomly(&x, -4, -1, seed);
    const double smallest_scale = ldexp(1, 1 - highest_exponent(y.type));
    CHECK_EQUAL(unscale(&x, smallest_scale, &y).overflow, 0);
    const long double causes[] = {HUGE_VALL, -HUGE_VALL, (long double)NAN, 4};
    for (int i = 0; i < COUNT_OF(causes); i++) {
        const int64_t spot = i * (x.n - 1) / (COUNT_OF(causes) - 1);
        set_value(&x, spot, causes[i]);
        const outcome got = unscale(&x, isfinite(causes[i]) ? smallest_scale : 1024, &y);
        CHECK(got.overflow == 1 && got.norm == HUGE_VAL);
        set_value(&x, spot, 0);
    }
    array_close(&x);
    array_close(&y);
}

TEST(unscaling_gives_values_norm_and_overflow) {
    uint64_t seed = 3;
    FOR_EACH_TYPE (type) {
        if (is_left_out(type))
            continue;
        check_random_arrays(type, &seed);
        check_extremes(type, &seed);
        check_overflows(type, &seed);
    }
}

TEST(results_are_optional_and_may_be_on_the_device) {
    float x[] = {24, 32};
    const guarded_array norm = array_open(OPTGPU_F64, 1, true, 0);
    REQUIRE_OK(optgpu_amp_unscale(test_context(), OPTGPU_F32, 2, x, 4, x, NULL, NULL));
    REQUIRE_OK(optgpu_amp_unscale(test_context(), OPTGPU_F32, 2, x, 2, x, NULL, array_send(&norm)));
    array_close(&norm);
    CHECK(x[0] == 3 && x[1] == 4 && value_at(&norm, 0) == 5);
}
