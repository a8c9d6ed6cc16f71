#include "nn/layer_types.h"

typedef struct {
    int64_t length, filter, stride, padding, dilation;
} axis;

typedef struct {
    optgpu_type type;
    int64_t batch, channels, filters;
    axis down, across;
    bool lacks_bias;
    spacing spaced;
    int64_t on_device; /* a bit for each of x, weight, bias and y */
} conv_case;

static int64_t outputs_along(axis a) {
    int64_t counted = 0, told = 0;
    while (counted * a.stride + (a.filter - 1) * a.dilation < a.length + 2 * a.padding)
        counted++;
    REQUIRE_OK(optgpu_conv_output_length(a.length, a.filter, a.stride, a.padding, a.dilation, &told));
    REQUIRE(told == counted);
    return counted;
}

static double filter_at(const conv_case *c, const double *image, const double *filter, int64_t out_y,
                        int64_t out_x, double *size) {
    double total = 0;
    for (int64_t channel = 0; channel < c->channels; channel++) {
        for (int64_t i = 0; i < c->down.filter; i++) {
            for (int64_t j = 0; j < c->across.filter; j++, filter++) {
                const int64_t y = out_y * c->down.stride - c->down.padding + i * c->down.dilation;
                const int64_t x = out_x * c->across.stride - c->across.padding + j * c->across.dilation;
                if (y < 0 || y >= c->down.length || x < 0 || x >= c->across.length)
                    continue;
                const double term = *filter * image[(channel * c->down.length + y) * c->across.length + x];
                total += term;
                *size += fabs(term);
            }
        }
    }
    return total;
}

static void check_conv_on(optgpu_context *ctx, conv_case c, int64_t checked_one_in, uint64_t *seed) {
    const axis h = c.down, w = c.across;
    const int64_t out_w = outputs_along(w), pixels = outputs_along(h) * out_w,
                  outputs = c.batch * c.filters * pixels;
    const int64_t image_size = c.channels * h.length * w.length, taps = c.channels * h.filter * w.filter;
    const operand *x = single_operand(c.type, (matrix){c.batch * image_size, 1, .on_device = c.on_device & 1},
                                      c.spaced, false, seed);
    const operand *weight = single_operand(c.type, (matrix){c.filters * taps, 1, .on_device = c.on_device & 2},
                                           c.spaced, false, seed);
    const operand *bias =
        single_operand(c.type, (matrix){c.filters, 1, .on_device = c.on_device & 4}, c.spaced, false, seed);
    operand *y = single_operand(c.type, (matrix){outputs, 1, ALL_NAN, .on_device = c.on_device & 8}, c.spaced,
                                true, seed);
    REQUIRE_OK(optgpu_conv2d(ctx, c.type, c.batch, c.channels, h.length, w.length, c.filters, h.filter,
                             w.filter, h.stride, w.stride, h.padding, w.padding, h.dilation, w.dilation,
                             x->first, weight->first, c.lacks_bias ? NULL : bias->first, y->first));
    REQUIRE_OK(optgpu_synchronize(ctx));
    const double *images = original_values(x), *filters = original_values(weight),
                 *biases = original_values(bias);
    const double *got = written_values(y), of_terms = c.type == OPTGPU_TF32 ? 2 * rounding_of(c.type) : 5e-7;
    worst_error worst = {0};
    for (int64_t at = outputs - 1; at >= 0; at -= checked_one_in) {
        const int64_t filter = at / pixels % c.filters;
        double size = 0;
        const double wanted = (c.lacks_bias ? 0 : biases[filter]) +
                              filter_at(&c, images + at / pixels / c.filters * image_size,
                                        filters + filter * taps, at % pixels / out_w, at % out_w, &size);
        note_error(&worst, at, got[at], wanted, rounding_of(c.type) * fabs(wanted) + of_terms * size + 6e-8);
    }
    CHECK_WORST(worst, "%s, %ld x %ld x %ld x %ld by %ld filters of %ld x %ld", type_name(c.type), c.batch,
                c.channels, h.length, w.length, c.filters, h.filter, w.filter);
    release_arrays();
}

static axis drawn_axis(uint64_t *seed) {
    axis a = {0, draw(seed, 1, 5), draw(seed, 1, 3), draw(seed, 0, 4), draw(seed, 1, 3)};
    a.length = larger(1, (a.filter - 1) * a.dilation + 1 - 2 * a.padding) + draw(seed, 0, 14);
    return a;
}

TEST(convolution_matches_fp64_for_any_stride_padding_and_dilation) {
    uint64_t seed = 1;
    const int64_t fewest_filters = test_device_compiles_slowly() ? 2 : 1;
    FOR_LAYER_TYPES (type) {
        for (int trial = 0; trial < 40; trial++) {
            conv_case c = {type,
                           draw(&seed, 1, 3),
                           draw(&seed, 1, 9),
                           draw(&seed, fewest_filters, 19),
                           .lacks_bias = trial % 3 == 0,
                           .spaced = trial % 2 ? SHIFTED : PACKED};
            c.down = drawn_axis(&seed);
            c.across = drawn_axis(&seed);
            c.on_device = draw(&seed, 0, 15);
            check_conv_on(test_context(), c, 1, &seed);
        }
    }
}

TEST(a_filter_is_not_flipped) {
    const float x[2][3] = {{1, 2, 3}, {4, 5, 6}}, weight[2][2][2] = {{{1000, 100}, {10, 1}}},
                bias[2] = {0.5F, 7};
    float y[2][2];
    REQUIRE_OK(
        optgpu_conv2d(test_context(), OPTGPU_F32, 1, 1, 2, 3, 2, 2, 2, 1, 1, 0, 0, 1, 1, x, weight, bias, y));
    CHECK(y[0][0] == 1245.5F && y[0][1] == 2356.5F && y[1][0] == 7 && y[1][1] == 7);
}

TEST(convolution_cuts_many_taps_and_many_filters_into_blocks) {
    uint64_t seed = 2;
    const axis small = {5, 3, 1, 1, 1};
    check_conv_on(test_context(), (conv_case){OPTGPU_F32, 2, 1001, 3, small, small, .on_device = 15}, 1, &seed);
    check_conv_on(test_context(), (conv_case){OPTGPU_F32, 2, 1, 4099, small, small, .on_device = 15}, 1, &seed);
}

TEST(convolution_of_many_host_images_is_right) {
    uint64_t seed = 3;
    const conv_case c = {OPTGPU_F32, 37, 7, 5, {31, 5, 1, 2, 1}, {29, 3, 1, 2, 2}, .on_device = 2};
    check_conv_on(test_context(), c, 7, &seed);
}

/* All patches would take 2 GB. */
TEST(large_convolutions_need_a_bounded_workspace) {
    skip_without_gpu();
    if (test_device_compiles_slowly())
        SKIP("it is too long for an emulated device");
    optgpu_context *ctx = NULL;
    REQUIRE_OK(optgpu_context_create(&ctx, optgpu_context_device(test_context())));
    uint64_t seed = 4;
    check_conv_on(ctx, (conv_case){OPTGPU_F16, 5, 16, 9, {513, 7, 1, 3, 1}, {499, 7, 1, 3, 1}, .on_device = 15},
                  97, &seed);
    check_conv_on(ctx,
                  (conv_case){OPTGPU_BF16, 3, 61, 515, {23, 3, 1, 1, 1}, {23, 3, 1, 1, 1}, .on_device = 15}, 7,
                  &seed);
    CHECK(peak_workspace(ctx) < 400 * MIB);
    optgpu_context_destroy(ctx);
}
