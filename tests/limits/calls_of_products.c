/* Matrix products, and the layers that are made of them. */
#include "limits/probe.h"

#define TRANSPOSE(name) KEY(name, optgpu_transpose, OPTGPU_NO_TRANS)
#define SHAPE LAYOUT, TRANSPOSE(transa), TRANSPOSE(transb), SIDE(m), SIDE(n), SIDE(k)
#define ALPHA FREE(alpha, 2)
#define BETA FREE(beta, 3)

#define BLAS_CALLS(p) \
    CALL(optgpu_##p##gemm, CTX, SHAPE, ALPHA, MATRIX(a, p##_values), MATRIX(b, p##_values), BETA, \
         MATRIX(c, p##_values)) \
    CALL(optgpu_##p##gemv, CTX, LAYOUT, TRANSPOSE(trans), SIDE(m), SIDE(n), ALPHA, MATRIX(a, p##_values), \
         ARRAY(x, p##_values), INCREMENT(incx), BETA, ARRAY(y, p##_values), INCREMENT(incy)) \
    CALL(optgpu_##p##syrk, CTX, LAYOUT, KEY(uplo, optgpu_triangle, OPTGPU_LOWER), TRANSPOSE(trans), SIDE(n), \
         SIDE(k), ALPHA, MATRIX(a, p##_values), BETA, MATRIX(c, p##_values))

BLAS_CALLS(d)
BLAS_CALLS(s)

static float results[2][16];
static const void *const inputs[] = {s_values, s_values};
static void *const outputs[] = {results[0], results[1]};
static const int64_t sides[] = {4, 4};

CALL(optgpu_gemm, CTX, TYPE(input), TYPE(output), SHAPE, ALPHA, MATRIX(a, s_values), MATRIX(b, s_values), BETA,
     MATRIX(c, s_values))
CALL(optgpu_gemm_strided_batched, CTX, TYPE(input), TYPE(output), SHAPE, ALPHA, ITEMS(a), ITEMS(b), BETA,
     ITEMS(c), SIZE(count, 2))
CALL(optgpu_gemm_batched, CTX, TYPE(input), TYPE(output), SHAPE, ALPHA, MATRIX(a, inputs), MATRIX(b, inputs),
     FREE(beta, 0), MATRIX(c, outputs), SIZE(count, 2))
CALL(optgpu_gemm_variable_batched, CTX, TYPE(input), TYPE(output), LAYOUT, TRANSPOSE(transa), TRANSPOSE(transb),
     ARRAY(m, sides), ARRAY(n, sides), ARRAY(k, sides), ARRAY(alpha, d_values), ARRAY(a, inputs),
     ARRAY(lda, sides), ARRAY(b, inputs), ARRAY(ldb, sides), ARRAY(beta, d_values), ARRAY(c, outputs),
     ARRAY(ldc, sides), SIZE(count, 2))
CALL(optgpu_gemm_packed, CTX, KEY(input, optgpu_type, OPTGPU_I4), SHAPE, (double)NUMBER(alpha, 1),
     MATRIX(a, s_values), MATRIX(b, s_values), (double)NUMBER(beta, 0), MATRIX(c, s_values))

#define JACOBIAN CTX, TYPE(type), LAYOUT, SIDE(m), SIDE(n)
#define LOSS_SCALE (double)NUMBER(loss_scale, 1)

CALL(optgpu_gradient, JACOBIAN, MATRIX(j, s_values), ARRAY(r, s_values), LOSS_SCALE, BETA,
     ARRAY(gradient, s_values))
CALL(optgpu_normal_equations, JACOBIAN, MATRIX(j, s_values), ARRAY(r, s_values), BETA, MATRIX(jtj, s_values),
     OPTIONAL(gradient, s_values), OPTIONAL(cost, s_values))
CALL(optgpu_gradient_strided_batched, JACOBIAN, ITEMS(j), VECTORS(r, s_values), LOSS_SCALE, BETA,
     VECTORS(gradient, s_values), SIZE(count, 2))
CALL(optgpu_normal_equations_strided_batched, JACOBIAN, ITEMS(j), VECTORS(r, s_values), BETA, ITEMS(jtj),
     OPTIONAL(gradient, s_values), SIDE(stride_gradient), OPTIONAL(cost, s_values), SIZE(count, 2))

#define DENSE CTX, TYPE(type), LAYOUT, SIDE(m), SIDE(k), MATRIX(a, s_values)

CALL(optgpu_sparse_prune, DENSE)
CALL(optgpu_sparse_check, DENSE)
CALL(optgpu_sparse_compress, POINTER(sparse, &created.sparse), DENSE)
CALL(optgpu_gemm_sparse, CTX, TYPE(output), LAYOUT, TRANSPOSE(transb), SIDE(n), ALPHA, POINTER(a, given.sparse),
     MATRIX(b, s_values), BETA, MATRIX(c, s_values))

CALL(optgpu_layer_norm, CTX, TYPE(type), SIDE(rows), SIDE(width), MATRIX(x, s_values),
     OPTIONAL(weight, s_values), OPTIONAL(bias, s_values), (double)NUMBER(epsilon, 1), MATRIX(y, s_values))
CALL(optgpu_attention, CTX, TYPE(type), KEY(order, optgpu_head_order, OPTGPU_HEADS_INNER),
     KEY(mask, optgpu_mask, OPTGPU_MASK_NONE), SIZE(batch, 2), SIZE(heads, 2), SIZE(queries, 2), SIZE(keys, 2),
     SIDE(head_size), (double)NUMBER(scale, 1), ARRAY(q, s_values), ARRAY(k, s_values), ARRAY(v, s_values),
     ARRAY(out, s_values))
CALL(optgpu_conv2d, CTX, TYPE(type), SIZE(batch, 2), SIZE(channels, 1), SIDE(h), SIDE(w), SIZE(filters, 1),
     SIZE(filter_h, 2), SIZE(filter_w, 2), SIZE(stride_h, 1), SIZE(stride_w, 1), SIZE(padding_h, 0),
     SIZE(padding_w, 0), SIZE(dilation_h, 1), SIZE(dilation_w, 1), ARRAY(x, s_values), ARRAY(weight, s_values),
     OPTIONAL(bias, s_values), ARRAY(y, s_values))
CALL(optgpu_conv_output_length, SIDE(length), SIZE(filter, 2), SIZE(stride, 1), SIZE(padding, 0),
     SIZE(dilation, 1), RESULT(outputs, int64_t))
