#include "support/harness.h"

#define REFUSED(call, part) CHECK_FAILS(call, OPTGPU_INVALID_ARGUMENT, part)

static const float ONES[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

static bool is_untouched(const float *out) {
    for (int i = 0; i < COUNT_OF(ONES); i++)
        if (out[i] != 0)
            return false;
    return true;
}

TEST(layer_norm_refuses_bad_arguments_by_name) {
    optgpu_context *ctx = test_context();
    float y[16] = {0};
    REFUSED(optgpu_layer_norm(NULL, OPTGPU_F32, 2, 4, ONES, 4, NULL, NULL, 0, y, 4), "ctx is NULL");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F64, 2, 4, ONES, 4, NULL, NULL, 0, y, 4), "type is OPTGPU_F64");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_I4, 2, 4, ONES, 4, NULL, NULL, 0, y, 4), "type is OPTGPU_I4");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, -2, 4, ONES, 4, NULL, NULL, 0, y, 4), "rows is -2");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, ONES, 3, NULL, NULL, 0, y, 4), "ldx is 3");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, ONES, 4, NULL, NULL, 0, y, -4), "ldy is -4");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, NULL, 4, NULL, NULL, 0, y, 4), "x is NULL");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, ONES, 4, (const char *)ONES + 1, NULL, 0, y, 4),
            "weight is not aligned");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, ONES, 4, NULL, NULL, -1, y, 4), "epsilon is -1");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, ONES, 4, NULL, NULL, (double)NAN, y, 4), "epsilon is nan");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, INT64_MAX, 4, ONES, 4, NULL, NULL, 0, y, 4), "x is too large");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, y + 1, 4, NULL, NULL, 0, y, 4), "y overlaps x");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 2, y, 4, NULL, NULL, 0, y + 4, 4), "y overlaps x");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 2, y, 4, NULL, NULL, 0, y + 3, 4), "y overlaps x");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 0, 4, ONES, -1, NULL, NULL, 0, y, 4), "ldx is -1");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, y, 8, NULL, NULL, 0, y, 4), "y overlaps x");
    REFUSED(optgpu_layer_norm(ctx, OPTGPU_F32, 2, 4, ONES, 4, NULL, y + 4, 0, y, 4), "y overlaps bias");
    CHECK(is_untouched(y));
}

TEST(blocks_of_one_matrix_do_not_overlap) {
    float both[2][4] = {{1, 3}, {8, 4}};
    REQUIRE_OK(optgpu_layer_norm(test_context(), OPTGPU_F32, 2, 2, both, 4, NULL, NULL, 0, &both[0][2], 4));
    CHECK(both[0][2] == -1 && both[0][3] == 1 && both[1][2] == 1 && both[1][3] == -1);
}

#define ATTEND(order, mask, batch, heads, queries, keys, size, scale, q, v) \
    optgpu_attention(test_context(), OPTGPU_F32, (optgpu_head_order)(order), (optgpu_mask)(mask), batch, \
                     heads, queries, keys, size, scale, q, ONES, v, out)

TEST(attention_refuses_bad_arguments_by_name) {
    float out[16] = {0};
    const int64_t huge = INT64_C(1) << 40;
    REFUSED(ATTEND(2, 0, 1, 1, 2, 2, 2, 1, ONES, ONES), "order is 2");
    REFUSED(ATTEND(0, 3, 1, 1, 2, 2, 2, 1, ONES, ONES), "mask is 3");
    REFUSED(ATTEND(0, 0, 1, -1, 2, 2, 2, 1, ONES, ONES), "heads is -1");
    REFUSED(ATTEND(0, 0, 1, 1, 2, 0, 2, 1, ONES, ONES), "keys is 0");
    REFUSED(ATTEND(0, OPTGPU_MASK_CAUSAL_AT_END, 1, 1, 3, 2, 2, 1, ONES, ONES),
            "keys is 2, but must be at least 3");
    REFUSED(ATTEND(0, 0, 1, 1, 2, 2, 65537, 1, ONES, ONES), "head_size is 65537");
    REFUSED(ATTEND(0, 0, 1, 1, 2, 2, 2, 1e39, ONES, ONES), "scale is 1e+39");
    REFUSED(ATTEND(0, 0, 1, 1, 2, 2, 2, 1, ONES, NULL), "v is NULL");
    REFUSED(ATTEND(0, 0, 1, 1, 2, 2, 2, 1, out, ONES), "out overlaps q");
    REFUSED(ATTEND(0, 0, huge, huge, 2, 2, 2, 1, ONES, ONES), "q is too large");
    REFUSED(ATTEND(1, 0, 1, huge, 2, huge, 2, 1, ONES, ONES), "k is too large");
    CHECK(is_untouched(out));
}

#define CONVOLVE(batch, channels, h, filter_w, stride_h, padding_w, dilation_w, x, weight) \
    optgpu_conv2d(test_context(), OPTGPU_F32, batch, channels, h, 3, 1, 2, filter_w, stride_h, 1, 0, \
                  padding_w, 1, dilation_w, x, weight, NULL, y)

TEST(convolution_refuses_bad_arguments_by_name) {
    float y[16] = {0};
    REFUSED(CONVOLVE(-1, 1, 3, 2, 1, 0, 1, ONES, ONES), "batch is -1");
    REFUSED(CONVOLVE(1, 0, 3, 2, 1, 0, 1, ONES, ONES), "channels is 0");
    REFUSED(CONVOLVE(1, 1, 3, 0, 1, 0, 1, ONES, ONES), "filter_w is 0");
    REFUSED(CONVOLVE(1, 1, 3, 2, 0, 0, 1, ONES, ONES), "stride_h is 0");
    REFUSED(CONVOLVE(1, 1, 3, 2, 1, -1, 1, ONES, ONES), "padding_w is -1");
    REFUSED(CONVOLVE(1, 1, 3, 2, 1, INT32_MAX, 1, ONES, ONES), "w with its padding is 4294967297");
    REFUSED(CONVOLVE(1, 1, 3, 2, 1, 0, 3, ONES, ONES), "filter_w and dilation_w span 4 elements");
    REFUSED(CONVOLVE(1, 1, INT32_MAX, 2, 1, 0, 1, ONES, ONES), "h * w is");
    REFUSED(CONVOLVE(1, INT32_MAX, 3, 2, 1, 0, 1, ONES, ONES), "channels * filter_h * filter_w is");
    REFUSED(CONVOLVE(INT64_MAX, 1, 3, 2, 1, 0, 1, ONES, ONES), "x is too large");
    REFUSED(CONVOLVE(1, 1, 3, 2, 1, 0, 1, ONES, NULL), "weight is NULL");
    REFUSED(CONVOLVE(1, 1, 3, 2, 1, 0, 1, y, ONES), "y overlaps x");
    REFUSED(optgpu_conv_output_length(3, 2, 1, 0, 1, NULL), "outputs is NULL");
    CHECK(is_untouched(y));
}

TEST(empty_layers_touch_no_array) {
    float *out = NULL, *y = NULL;
    CHECK(optgpu_layer_norm(test_context(), OPTGPU_F16, 0, 4, NULL, 4, NULL, NULL, 0, NULL, 4) == OPTGPU_OK);
    CHECK(ATTEND(0, 0, 1, 1, 0, 0, 2, 1, NULL, NULL) == OPTGPU_OK);
    CHECK(CONVOLVE(0, 1, 3, 2, 1, 0, 1, NULL, NULL) == OPTGPU_OK);
}
