#include "amp/arrays.h"

static int overflow_in(const guarded_array *x) {
    int overflow = -1;
    REQUIRE_OK(optgpu_amp_check_overflow(test_context(), x->type, x->n, array_send(x), &overflow));
    return overflow;
}

/* The guards are NaNs, so reading beyond the array shows too. */
TEST(one_infinity_or_nan_is_found_wherever_it_is) {
    uint64_t seed = 2;
    FOR_EACH_TYPE (type) {
        for (int round = 0; round < 24; round++) {
            const guarded_array x = array_anywhere(type, random_size(&seed), &seed);
            fill_randomly(&x, lowest_exponent(type), highest_exponent(type), &seed);
            CHECK_EQUAL(overflow_in(&x), 0);
            for (int spot = 0; x.n > 0 && spot < 6; spot++) {
                const int64_t i = spot < 2 ? spot * (x.n - 1) : (int64_t)(random_bits(&seed) % (uint64_t)x.n);
                const uint64_t payload = random_bits(&seed) & (spot % 2 ? sign_bit(type) : ~UINT64_C(0));
                set_bits(&x, i, infinity_bits(type) | payload);
                CHECK_THAT(overflow_in(&x) == 1, "%s: missed at %ld of %ld", type_name(type), i, x.n);
                set_bits(&x, i, infinity_bits(type) - 1);
            }
            CHECK_EQUAL(overflow_in(&x), 0);
            array_close(&x);
        }
    }
}
