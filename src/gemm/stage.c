/* Lets either kind of device compute a product whose arrays are in any memory. */
#include "core/error.h"
#include "gemm/cpu/multiply.h"
#include "gemm/gpu/route.h"
#include "gemm/moving.h"
#include "gemm/run.h"

enum { SHARE_OF_MEMORY = 4 };

static optgpu_status compute(gpu_session *gpu, const void *p) {
    return gpu ? optgpu_queue_product(gpu, p) : optgpu_multiply_on_cpu(p);
}

static movable_call as_movable(product *p) {
    _Static_assert((int)OPERAND_COUNT <= (int)MOST_MOVABLE_ARRAYS, "every operand can move");
    movable_call movable = {.array_count = OPERAND_COUNT, .compute = compute, .call = p};
    for (int which = 0; which < OPERAND_COUNT; which++)
        movable.arrays[which] = movable_operand(p, which);
    return movable;
}

static int64_t staged_bytes(product p) {
    const movable_call movable = as_movable(&p);
    return optgpu_staged_bytes(&movable);
}

/* Pieces along k would round a 16-bit result more than once. */
static bool may_cut(const product *p, product_axis axis) {
    const bool keeps_form = axis == AXIS_K ? type_bytes(p->output) > 2 : axis == AXIS_ITEMS || !p->is_symmetric;
    return keeps_form && axis_length(p, axis) > 1;
}

/* The axis whose halving saves the most memory, or AXIS_COUNT if none brings it below `least`. */
static product_axis best_cut(const product *p, int64_t least) {
    product_axis best = AXIS_COUNT;
    for (product_axis axis = AXIS_ITEMS; axis < AXIS_COUNT; axis++) {
        const product half = optgpu_product_slice(p, axis, 0, divide_up(axis_length(p, axis), 2));
        if (may_cut(p, axis) && staged_bytes(half) < least) {
            best = axis;
            least = staged_bytes(half);
        }
    }
    return best;
}

static optgpu_status run_halves(gpu_session *gpu, const product *p, product_axis axis) {
    const int64_t length = axis_length(p, axis), half = divide_up(length, 2);
    const product first = optgpu_product_slice(p, axis, 0, half);
    const product second = optgpu_product_slice(p, axis, half, length - half);
    TRY(optgpu_run_on_gpu(gpu, &first));
    return optgpu_run_on_gpu(gpu, &second);
}

optgpu_status optgpu_run_on_gpu(gpu_session *gpu, const product *p) {
    product staged = *p;
    const movable_call movable = as_movable(&staged);
    const int64_t bytes = optgpu_staged_bytes(&movable);
    if (bytes == 0)
        return optgpu_queue_product(gpu, p);
    /* A cut that saves little is made only if it must be. */
    const product_axis cut =
        best_cut(p, bytes > gpu->description.largest_allocation ? bytes : bytes - bytes / 8);
    if (cut != AXIS_COUNT && bytes > memory_share(&gpu->description, SHARE_OF_MEMORY))
        return run_halves(gpu, p, cut);
    void *block = NULL;
    optgpu_status status = optgpu_pool_take(&gpu->pool, bytes, &block);
    /* Others may hold most of the memory. */
    if (status == OPTGPU_OUT_OF_MEMORY && cut != AXIS_COUNT && bytes > 64 * MIB)
        return run_halves(gpu, p, cut);
    TRY(status);
    status = optgpu_compute_staged(gpu, &movable, block);
    optgpu_pool_give_back(&gpu->pool, block);
    return status;
}

optgpu_status optgpu_run_on_cpu(optgpu_context *ctx, const product *p) {
    product mirrored = *p;
    const movable_call movable = as_movable(&mirrored);
    return optgpu_compute_mirrored(ctx, &movable);
}
