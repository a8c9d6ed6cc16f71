/* Layers of neural networks, forward only.
 *
 * All arrays of a call have its type, which is OPTGPU_F32, _TF32, _F16 or _BF16; sums are formed in at least
 * fp32. Shapes are written as in C, so the last index runs fastest. Arrays may be in host or device memory in
 * any mix. An output is never read, and must not overlap an input. A call with only device arrays is queued on
 * the context's stream; any other returns when done. */
#ifndef OPTGPU_NN_H
#define OPTGPU_NN_H

#include "optgpu/context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum optgpu_head_order {
    OPTGPU_HEADS_OUTER = 0, /* [batch][heads][positions][head_size] */
    OPTGPU_HEADS_INNER = 1  /* [batch][positions][heads][head_size], as one GEMM for all heads leaves them */
} optgpu_head_order;

typedef enum optgpu_mask {
    OPTGPU_MASK_NONE = 0,
    OPTGPU_MASK_CAUSAL = 1,       /* query i sees the keys 0 to i */
    OPTGPU_MASK_CAUSAL_AT_END = 2 /* it sees 0 to i + keys - queries, so the last query sees all */
} optgpu_mask;

/* y = (x - mean) / sqrt(variance + epsilon) * weight + bias, for each of `rows` rows of `width` elements that
 * begin ldx and ldy apart. The variance is divided by width. weight and bias have `width` elements, and either
 * may be NULL. y may be x itself. A constant row gives the bias, even with an epsilon of 0. */
optgpu_status optgpu_layer_norm(optgpu_context *ctx, optgpu_type type, int64_t rows, int64_t width,
                                const void *x, int64_t ldx, const void *weight, const void *bias,
                                double epsilon, void *y, int64_t ldy);

/* out = softmax(scale q k') v, for each head of each entry of a batch. q and out have `queries` positions, and
 * k and v have `keys`. The usual scale is 1 / sqrt(head_size). The workspace does not grow with the sequence.
 */
optgpu_status optgpu_attention(optgpu_context *ctx, optgpu_type type, optgpu_head_order order, optgpu_mask mask,
                               int64_t batch, int64_t heads, int64_t queries, int64_t keys, int64_t head_size,
                               double scale, const void *q, const void *k, const void *v, void *out);

/* Slides each filter of weight[filters][channels][filter_h][filter_w], unflipped, over the images
 * x[batch][channels][h][w], which are padded with zeros on all sides. bias[filters] may be NULL. The results
 * are y[batch][filters][out_h][out_w], whose sides optgpu_conv_output_length gives. A plain convolution has
 * strides of 1, paddings of 0 and dilations of 1. The workspace does not grow with any size. */
optgpu_status optgpu_conv2d(optgpu_context *ctx, optgpu_type type, int64_t batch, int64_t channels, int64_t h,
                            int64_t w, int64_t filters, int64_t filter_h, int64_t filter_w, int64_t stride_h,
                            int64_t stride_w, int64_t padding_h, int64_t padding_w, int64_t dilation_h,
                            int64_t dilation_w, const void *x, const void *weight, const void *bias, void *y);

/* The outputs of a convolution along one axis: (length + 2 padding - dilation (filter - 1) - 1) / stride + 1.
 * A filter that spans more than the padded length is refused. */
optgpu_status optgpu_conv_output_length(int64_t length, int64_t filter, int64_t stride, int64_t padding,
                                        int64_t dilation, int64_t *outputs);

#ifdef __cplusplus
}
#endif

#endif
