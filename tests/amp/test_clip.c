#include "amp/arrays.h"

enum { MOST_ARRAYS = 4 };

typedef struct {
    int count;
    guarded_array arrays[MOST_ARRAYS];
} array_list;

static optgpu_status clip(const array_list *list, double max_norm, double *norm) {
    optgpu_type types[MOST_ARRAYS] = {0};
    int64_t sizes[MOST_ARRAYS] = {0};
    void *addresses[MOST_ARRAYS] = {0};
    for (int i = 0; i < list->count; i++) {
        types[i] = list->arrays[i].type;
        sizes[i] = list->arrays[i].n;
        addresses[i] = array_send(&list->arrays[i]);
    }
    const optgpu_status status =
        list->count == 1
            ? optgpu_amp_clip_norm(test_context(), types[0], sizes[0], addresses[0], max_norm, norm)
            : optgpu_amp_clip_global_norm(test_context(), list->count, types, sizes, addresses, max_norm, norm);
    for (int i = 0; i < list->count; i++)
        array_close(&list->arrays[i]);
    return status;
}

static int count_wrong(const guarded_array *x, const long double *before, long double factor,
                       long double error) {
    const long double share = factor == 1 ? 0 : error + ldexpl(1, -fraction_bits(x->type));
    const long double smallest = factor == 1 ? 0 : ldexpl(2, lowest_exponent(x->type));
    int wrong = 0;
    for (int64_t i = 0; i < x->n; i++)
        wrong += !(fabsl(value_at(x, i) - before[i] * factor) <= share * fabsl(before[i] * factor) + smallest);
    return wrong;
}

/* The threshold is `share` times the norm, or the default if that is 0. */
static void check_clipping(const array_list *list, double share) {
    const long double *before[MOST_ARRAYS];
    long double squares = 0, error = 0x1p-50L;
    for (int i = 0; i < list->count; i++) {
        before[i] = values_of(&list->arrays[i]);
        squares += squares_of(before[i], list->arrays[i].n);
        error = list->arrays[i].type == OPTGPU_F64 ? error : 0x1p-21L;
    }
    const long double wanted = sqrtl(squares);
    const long double threshold = (long double)share * wanted;
    const double max_norm = threshold > 0 ? (double)threshold : OPTGPU_AMP_DEFAULT_MAX_NORM;
    double norm = -1;
    REQUIRE_OK(clip(list, max_norm, &norm));
    CHECK_NEAR(norm, (double)wanted, isinf((double)wanted) ? 0 : (double)(error * wanted) + 0x1p-1074);
    for (int i = 0; i < list->count; i++) {
        const int wrong =
            count_wrong(&list->arrays[i], before[i], fminl((long double)max_norm / wanted, 1), error);
        CHECK_THAT(wrong == 0, "%s: %d are wrong when %g is clipped to %g", type_name(list->arrays[i].type),
                   wrong, norm, max_norm);
    }
}

/* At the ends the squares leave the type's range, and at the top so do the norm and the factor. */
static void check_every_magnitude(optgpu_type type, uint64_t *seed) {
    const int exponents[] = {lowest_exponent(type) + 4, lowest_exponent(type) / 2, 0,
                             highest_exponent(type) / 2, highest_exponent(type)};
    const double shares[] = {0, 0x1p-10, 1.01, HUGE_VAL};
    for (int i = 0; i < COUNT_OF(exponents) * COUNT_OF(shares); i++) {
        array_list list = {.count = 1};
        list.arrays[0] = array_anywhere(type, 10000, seed);
        const int exponent = exponents[i / COUNT_OF(shares)];
        fill_randomly(list.arrays, exponent - 2, exponent, seed);
        check_clipping(&list, shares[i % COUNT_OF(shares)]);
    }
}

TEST(clipping_scales_arrays_of_any_magnitude_as_one_vector) {
    uint64_t seed = 4;
    FOR_EACH_TYPE (type) {
        if (!is_left_out(type))
            check_every_magnitude(type, &seed);
    }
    for (int round = 0; round < 20; round++) {
        array_list list = {.count = round % (MOST_ARRAYS + 1)};
        for (int i = 0; i < list.count; i++) {
            const optgpu_type type = (optgpu_type)(random_bits(&seed) % 4);
            list.arrays[i] = array_anywhere(is_left_out(type) ? OPTGPU_F32 : type, random_size(&seed), &seed);
            fill_randomly(&list.arrays[i], -8, 8, &seed);
        }
        check_clipping(&list, round % 2 ? 0 : random_between(&seed, 0, 1.5));
    }
}

TEST(clipping_refuses_infinities_and_nans_and_changes_nothing) {
    uint64_t seed = 5;
    for (int count = 1; count <= 3; count++) {
        array_list list = {.count = count};
        for (int i = 0; i < count; i++) {
            list.arrays[i] = array_open(OPTGPU_F32, 5000, i != 1, i);
            fill_randomly(&list.arrays[i], 1, 2, &seed);
        }
        set_value(&list.arrays[count - 1], 1234, count == 2 ? HUGE_VALL : (long double)NAN);
        const uint64_t first = bits_at(list.arrays, 0);
        double norm = -1;
        CHECK_FAILS(clip(&list, 1, &norm), OPTGPU_INVALID_DATA,
                    count == 1 ? "x holds an infinity or a NaN" : test_format("arrays[%d] holds", count - 1));
        CHECK_EQUAL(optgpu_last_error_index(), count == 1 ? -1 : count - 1);
        CHECK(norm == -1 && bits_at(list.arrays, 0) == first);
    }
}
