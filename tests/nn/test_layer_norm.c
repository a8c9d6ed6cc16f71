#include "nn/layer_types.h"

typedef struct {
    optgpu_type type;
    int64_t rows, width;
    spacing spaced;
    double mean, deviation, epsilon;
    bool lacks_weight, lacks_bias, is_in_place;
    int64_t on_device;        /* a bit for each of x, weight, bias and y */
    bool has_one_odd_element; /* which alone deviates, and in row i is element i */
} norm_case;

static void note_row(const norm_case *c, const double *x, const double *weight, const double *bias,
                     const double *y, worst_error *worst) {
    double mean = 0, variance = 0;
    for (int64_t i = 0; i < c->width; i++)
        mean += x[i];
    mean /= (double)c->width;
    for (int64_t i = 0; i < c->width; i++)
        variance += (x[i] - mean) * (x[i] - mean) / (double)c->width;
    for (int64_t i = 0; i < c->width; i++) {
        const double normal = variance == 0 ? 0 : (x[i] - mean) / sqrt(variance + c->epsilon);
        const double wanted = normal * (c->lacks_weight ? 1 : weight[i]) + (c->lacks_bias ? 0 : bias[i]);
        const double rounding = rounding_of(c->type == OPTGPU_TF32 ? OPTGPU_F32 : c->type);
        note_error(worst, i, y[i], wanted, rounding * fabs(wanted) + 1e-6 * (1 + fabs(normal)));
    }
}

static void check_norm(norm_case c, uint64_t *seed) {
    double *drawn = host_array(c.rows * c.width * (int64_t)sizeof(double));
    for (int64_t i = 0; i < c.rows * c.width; i++)
        drawn[i] =
            c.mean + c.deviation * (c.has_one_odd_element ? i % c.width == i / c.width : random_normal(seed));
    operand *x =
        single_operand(c.type, (matrix){c.width, c.rows, .values = drawn, .on_device = c.on_device & 1},
                       c.spaced, false, seed);
    const operand *weight =
        single_operand(c.type, (matrix){c.width, 1, .on_device = c.on_device & 2}, c.spaced, false, seed);
    const operand *bias =
        single_operand(c.type, (matrix){c.width, 1, .on_device = c.on_device & 4}, c.spaced, false, seed);
    operand *y = c.is_in_place
                     ? x
                     : single_operand(c.type, (matrix){c.width, c.rows, ALL_NAN, .on_device = c.on_device & 8},
                                      c.spaced, true, seed);
    REQUIRE_OK(optgpu_layer_norm(test_context(), c.type, c.rows, c.width, x->first, x->ld,
                                 c.lacks_weight ? NULL : weight->first, c.lacks_bias ? NULL : bias->first,
                                 c.epsilon, y->first, y->ld));
    const double *given = original_values(x), *got = written_values(y);
    const double *weights = original_values(weight), *biases = original_values(bias);
    worst_error worst = {0};
    for (int64_t row = 0; row < c.rows; row++)
        note_row(&c, given + row * c.width, weights, biases, got + row * c.width, &worst);
    CHECK_WORST(worst, "%s, %ld x %ld around %g", type_name(c.type), c.rows, c.width, c.mean);
    release_arrays();
}

/* Most tests here take the kernel of this width, which is odd. */
enum { WIDTH = 333 };

TEST(layer_norm_matches_fp64_with_every_option) {
    uint64_t seed = 1;
    FOR_LAYER_TYPES (type) {
        for (int choice = 0; choice < 32; choice++)
            check_norm((norm_case){type, draw(&seed, 1, 21), draw(&seed, 129, 255) * 2 + 1,
                                   (spacing)(choice / 8), random_between(&seed, -2, 2),
                                   random_between(&seed, 0.1, 3), choice % 3 * 0.05, choice & 1, choice & 2,
                                   choice & 4, .on_device = draw(&seed, 0, 15)},
                       &seed);
    }
}

TEST(layer_norm_takes_narrow_aligned_and_very_wide_rows) {
    static const int64_t widths[] = {3, 768, 70001, 1, 2, 8, 17, 64, 100, 1000, 4096, 5001, 16384, 80000};
    uint64_t seed = 2;
    for (int i = 0; i < (test_device_compiles_slowly() ? 3 : COUNT_OF(widths)); i++)
        for (optgpu_type type = OPTGPU_F32; type <= OPTGPU_BF16; type++)
            if (!test_device_compiles_slowly() || (int)type == OPTGPU_F32 + i)
                check_norm(
                    (norm_case){type, 3 + 40000 / widths[i], widths[i], PADDED, 1, 1, 1e-5, .on_device = 15},
                    &seed);
}

TEST(layer_norm_is_accurate_when_the_mean_dwarfs_the_deviation) {
    uint64_t seed = 3;
    check_norm((norm_case){OPTGPU_F32, 50, WIDTH, .mean = 1e4, .deviation = 1, .epsilon = 1e-5}, &seed);
    check_norm((norm_case){OPTGPU_F32, 50, WIDTH, .mean = -3e5, .deviation = 0.3}, &seed);
    check_norm((norm_case){OPTGPU_F16, 50, WIDTH, .mean = 1e4, .deviation = 4, .epsilon = 1e-5}, &seed);
    if (!test_device_compiles_slowly()) {
        check_norm((norm_case){OPTGPU_F32, 50, 4096, .mean = 1e4, .deviation = 1, .epsilon = 1e-5}, &seed);
        check_norm((norm_case){OPTGPU_F32, 2, 1000001, .mean = 1e4, .deviation = 1, .epsilon = 1e-5}, &seed);
    }
}

TEST(layer_norm_holds_from_the_smallest_floats_to_the_largest) {
    uint64_t seed = 4;
    for (int exponent = -35; exponent <= 37; exponent += 9) {
        const double size = pow(10, exponent);
        check_norm((norm_case){OPTGPU_F32, 5, WIDTH, .mean = 20 * size, .deviation = size}, &seed);
        check_norm((norm_case){OPTGPU_BF16, 5, WIDTH, .deviation = size, .epsilon = 1e-5}, &seed);
    }
}

TEST(one_last_bit_in_an_otherwise_constant_row_is_found) {
    uint64_t seed = 7;
    for (int trial = 0; trial < 24; trial++) {
        const float value = (float)random_between(&seed, 1e6, 3e6);
        check_norm((norm_case){OPTGPU_F32, 3, trial % 8 ? WIDTH : 100003, .mean = (double)value,
                               .deviation = (double)(nextafterf(value, 0) - value), .epsilon = trial % 3 * 1e-5,
                               .has_one_odd_element = true},
                   &seed);
    }
    check_norm((norm_case){OPTGPU_F32, 1, 1000003, .mean = 0.1}, &seed);
}

TEST(a_constant_row_gives_the_bias) {
    static const double values[] = {0, 0.1, -7e5, 0x1.fffffep127};
    uint64_t seed = 5;
    for (int i = 0; i < 2 * COUNT_OF(values); i++)
        check_norm((norm_case){OPTGPU_F32, 2, WIDTH, .mean = values[i / 2], .epsilon = i % 2 * 1e-5}, &seed);
}

TEST(a_value_that_is_not_finite_spoils_its_own_row_only) {
    float x[3][WIDTH], y[3][WIDTH];
    for (int i = 0; i < 3 * WIDTH; i++)
        x[i / WIDTH][i % WIDTH] = (float)(i % 7);
    x[0][5] = NAN;
    x[2][WIDTH - 1] = -INFINITY;
    REQUIRE_OK(optgpu_layer_norm(test_context(), OPTGPU_F32, 3, WIDTH, x, WIDTH, NULL, NULL, 1e-5, y, WIDTH));
    for (int i = 0; i < WIDTH; i++)
        CHECK(isnan(y[0][i]) && isfinite(y[1][i]) && isnan(y[2][i]));
}

TEST(many_host_rows_are_normalized) {
    uint64_t seed = 6;
    check_norm((norm_case){OPTGPU_F32, 700, WIDTH, RAGGED, 1, 1, 1e-5, .on_device = 2}, &seed);
}
