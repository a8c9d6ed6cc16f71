#include "amp/arrays.h"

enum { SHORT_VALUES = 1 << 16, RANDOM_VALUES = 20000 };

/* With each value of the 16-bit type comes the midpoint to the next, and the source's neighbours of that.
 * From fp64 these differ from a tie by less than a float can show. */
static guarded_array values_and_midpoints(optgpu_type from, optgpu_type to) {
    const guarded_array x = array_open(from, 4 * SHORT_VALUES, true, 1);
    for (int64_t i = 0; i < SHORT_VALUES; i++) {
        const uint64_t bits = (uint64_t)i;
        const long double value = decode(to, bits), next = decode(to, bits + 1);
        const long double gap = isinf(next) ? value - decode(to, bits - 1) : next - value;
        const uint64_t midpoint = encode(from, value + gap / 2);
        set_value(&x, 4 * i, value);
        for (int side = 0; side < 3; side++)
            set_bits(&x, 4 * i + 1 + side, midpoint - 1 + (uint64_t)side);
    }
    return x;
}

static guarded_array every_value(optgpu_type from) {
    const guarded_array x = array_open(from, SHORT_VALUES, true, 0);
    for (int64_t i = 0; i < SHORT_VALUES; i++)
        set_bits(&x, i, (uint64_t)i);
    return x;
}

/* Any bits, values in a float's range, ties between floats, and NaNs whose payload is in the last bit. */
static guarded_array random_values(optgpu_type from, uint64_t *seed) {
    const guarded_array x = array_anywhere(from, RANDOM_VALUES, seed);
    fill_randomly(&x, -149, 127, seed);
    for (int64_t i = 0; i < x.n; i += 4) {
        const uint64_t bits = random_bits(seed);
        set_bits(&x, i, i < 64 ? infinity_bits(from) + (uint64_t)i / 4 % 2 : bits);
        set_value(&x, i + 1, (decode(OPTGPU_F32, bits) + decode(OPTGPU_F32, bits + 1)) / 2);
    }
    return x;
}

/* If `y` is NULL, in place. */
static void check_conversion(guarded_array x, optgpu_type to, const guarded_array *y) {
    const long double *inputs = values_of(&x);
    void *source = array_send(&x);
    REQUIRE_OK(optgpu_amp_convert(test_context(), x.type, to, x.n, source, y ? array_send(y) : source));
    array_close(&x);
    if (y)
        array_close(y);
    int64_t i = 0;
    const guarded_array *results = y ? y : &x;
    while (i < x.n && (isnan(inputs[i]) ? isnan(decode(to, bits_at(results, i)))
                                        : bits_at(results, i) == encode(to, inputs[i])))
        i++;
    CHECK_THAT(i == x.n, "%s to %s: element %ld, %La, became %#lx", type_name(x.type), type_name(to), i,
               i < x.n ? inputs[i] : 0, bits_at(results, i));
}

static void check_anywhere(guarded_array x, optgpu_type to, uint64_t *seed) {
    const guarded_array y = array_anywhere(to, x.n, seed);
    check_conversion(x, to, &y);
}

static bool is_spared(optgpu_type from, optgpu_type to) {
    const bool is_alike =
        (from == OPTGPU_BF16 && to == OPTGPU_F64) || (from == OPTGPU_F16 && to == OPTGPU_BF16);
    return is_left_out(from) || is_left_out(to) || (is_alike && test_device_compiles_slowly());
}

TEST(every_16_bit_value_converts_to_every_type) {
    uint64_t seed = 6;
    for (optgpu_type from = OPTGPU_F16; from <= OPTGPU_BF16; from++) {
        FOR_EACH_TYPE (to) {
            if (is_spared(from, to))
                continue;
            check_anywhere(every_value(from), to, &seed);
            if (type_bytes(to) == 2)
                check_conversion(every_value(from), to, NULL);
        }
    }
}

TEST(wide_values_round_once_to_nearest_even) {
    uint64_t seed = 7;
    for (optgpu_type from = OPTGPU_F64; from <= OPTGPU_F32; from++) {
        FOR_EACH_TYPE (to) {
            if (is_spared(from, to))
                continue;
            check_anywhere(random_values(from, &seed), to, &seed);
            if (type_bytes(to) == 2)
                check_anywhere(values_and_midpoints(from, to), to, &seed);
        }
    }
}

TEST(the_reference_knows_the_formats) {
    CHECK(decode(OPTGPU_F16, 0x7bff) == 65504 && decode(OPTGPU_F16, 0x8001) == -0x1p-24L);
    CHECK(encode(OPTGPU_F16, 65519.9L) == 0x7bff && encode(OPTGPU_F16, 65520) == 0x7c00);
    CHECK(encode(OPTGPU_F16, 0x1p-25L) == 0 && encode(OPTGPU_F16, -0x3p-25L) == 0x8002);
    CHECK(encode(OPTGPU_BF16, 257) == 0x4380 && encode(OPTGPU_BF16, 259) == 0x4382);
    CHECK(encode(OPTGPU_F32, 0.1L) == 0x3dcccccd && encode(OPTGPU_F64, 0.1L) == 0x3fb999999999999a);
}
