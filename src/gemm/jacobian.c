/* The gradient and the normal equations as products. */
#include "optgpu/jacobian.h"

#include "core/error.h"
#include "gemm/check.h"
#include "gemm/run.h"

#include <math.h>

static optgpu_status check_jacobian(const optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                    int64_t m, int64_t n, int64_t count) {
    REQUIRE_POINTER(ctx);
    if (!is_type(type) || sum_type(type) == OPTGPU_I32)
        return FAIL(OPTGPU_INVALID_ARGUMENT, "type is %d, but must be OPTGPU_F64, _F32, _TF32, _F16 or _BF16",
                    (int)type);
    TRY(optgpu_check_layout(layout));
    REQUIRE_NOT_NEGATIVE(m);
    REQUIRE_NOT_NEGATIVE(n);
    REQUIRE_NOT_NEGATIVE(count);
    return OPTGPU_OK;
}

optgpu_status optgpu_gradient_strided_batched(optgpu_context *ctx, optgpu_type type, optgpu_layout layout,
                                              int64_t m, int64_t n, const void *j, int64_t ldj,
                                              int64_t stride_j, const void *r, int64_t stride_r,
                                              double loss_scale, double beta, void *gradient,
                                              int64_t stride_gradient, int64_t count) {
    TRY(check_jacobian(ctx, type, layout, m, n, count));
    const double factor = 1 / loss_scale;
    if (!(factor > 0 && (type == OPTGPU_F64 ? isnormal(factor) : isnormal((float)factor))))
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "loss_scale is %g, but must be positive, with a reciprocal in the range of %s", loss_scale,
                    type_name(sum_type(type)));
    product p = {.input = type,
                 .output = sum_type(type),
                 .m = 1,
                 .n = n,
                 .k = m,
                 .count = count,
                 .alpha = factor,
                 .beta = beta,
                 .operands = {vector_operand("r", r, 1, stride_r), matrix_operand("j", j, ldj, stride_j),
                              vector_operand("gradient", gradient, 1, stride_gradient)},
                 .transposes_b = layout == OPTGPU_ROW_MAJOR};
    return optgpu_run_product(ctx, &p);
}

optgpu_status optgpu_gradient(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, int64_t m, int64_t n,
                              const void *j, int64_t ldj, const void *r, double loss_scale, double beta,
                              void *gradient) {
    return optgpu_gradient_strided_batched(ctx, type, layout, m, n, j, ldj, 0, r, 0, loss_scale, beta, gradient,
                                           0, 1);
}

optgpu_status optgpu_normal_equations_strided_batched(optgpu_context *ctx, optgpu_type type,
                                                      optgpu_layout layout, int64_t m, int64_t n, const void *j,
                                                      int64_t ldj, int64_t stride_j, const void *r,
                                                      int64_t stride_r, double beta, void *jtj, int64_t ldjtj,
                                                      int64_t stride_jtj, void *gradient,
                                                      int64_t stride_gradient, void *cost, int64_t count) {
    TRY(check_jacobian(ctx, type, layout, m, n, count));
    product p = {
        .input = type,
        .output = sum_type(type),
        .m = n,
        .n = n,
        .k = m,
        .count = count,
        .alpha = 1,
        .beta = beta,
        .operands = {matrix_operand("j", j, ldj, stride_j),
                     gradient || cost ? vector_operand("r", r, 1, stride_r) : (operand){0},
                     matrix_operand("jtj", jtj, ldjtj, stride_jtj),
                     gradient ? vector_operand("gradient", gradient, 1, stride_gradient) : (operand){0},
                     cost ? vector_operand("cost", cost, 1, 1) : (operand){0}},
        .part = PART_WHOLE,
        .is_symmetric = true,
        .transposes_a = layout == OPTGPU_COL_MAJOR};
    return optgpu_run_product(ctx, &p);
}

optgpu_status optgpu_normal_equations(optgpu_context *ctx, optgpu_type type, optgpu_layout layout, int64_t m,
                                      int64_t n, const void *j, int64_t ldj, const void *r, double beta,
                                      void *jtj, int64_t ldjtj, void *gradient, void *cost) {
    return optgpu_normal_equations_strided_batched(ctx, type, layout, m, n, j, ldj, 0, r, 0, beta, jtj, ldjtj,
                                                   0, gradient, 0, cost, 1);
}
