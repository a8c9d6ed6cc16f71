/* What the layers' host code shares. */
#ifndef OPTGPU_NN_LAYER_H
#define OPTGPU_NN_LAYER_H

#include "core/error.h"
#include "gemm/composed/call.h"
#include "gpu/builtin.h"
#include "nn/kernel/reals.h"

static inline bool is_layer_type(optgpu_type type) { return is_type(type) && sum_type(type) == OPTGPU_F32; }

static inline optgpu_status check_layer(const optgpu_context *ctx, optgpu_type type) {
    REQUIRE_POINTER(ctx);
    if (!is_layer_type(type))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "type is %s, but must be OPTGPU_F32, _TF32, _F16 or _BF16",
                    type_name(type));
    return OPTGPU_OK;
}

static inline int64_t format_of(optgpu_type type) {
    return type == OPTGPU_F16 ? FORMAT_F16 : type == OPTGPU_BF16 ? FORMAT_BF16 : FORMAT_F32;
}

/* The length of the fewest equal parts that are no longer than `most`. */
static inline int64_t even_part(int64_t length, int64_t most) {
    return divide_up(length, divide_up(length, most));
}

/* An array of `items` items without gaps. */
static inline call_array item_array(const char *name, optgpu_type type, const void *base, int64_t item_size,
                                    int64_t items, bool is_output) {
    return (call_array){.at = matrix_operand(name, base, item_size, 0),
                        .shape = {item_size, items},
                        .element_bytes = type_bytes(type),
                        .is_read = !is_output,
                        .is_written = is_output,
                        .has_items = true};
}

/* An input that serves all items. */
static inline call_array shared_array(const char *name, optgpu_type type, const void *base, int64_t size,
                                      bool may_be_absent) {
    return (call_array){.at = matrix_operand(name, base, size, 0),
                        .shape = {size, 1},
                        .element_bytes = type_bytes(type),
                        .is_read = base || !may_be_absent};
}

/* optgpu_multiply_placed for a product with fp32 results, between loops that OpenMP's threads share. */
optgpu_status optgpu_multiply_in_layer(gpu_session *gpu, product p);

/* Launches a kernel of kernel/team.h with a team for each row. The caller has defined what is its own. */
optgpu_status optgpu_launch_teams(gpu_session *gpu, builtin_kernel *kernel, optgpu_type type, int64_t team,
                                  int64_t rows, void *arguments, size_t bytes);

#endif
