#include "gemm/gpu/stage.h"

#include "core/error.h"
#include "gemm/gpu/packing.h"
#include "gemm/gpu/route.h"
#include "gpu/staging.h"

enum { ALIGNMENT = 256, SHARE_OF_MEMORY = 4 };

static int64_t staged_bytes(const product *p) {
    int64_t bytes = 0;
    for (int which = 0; which < OPERAND_COUNT; which++) {
        const host_matrices host = optgpu_host_matrices(p, which);
        bytes += round_up(packed_bytes(&host), ALIGNMENT);
    }
    return bytes;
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
        if (may_cut(p, axis) && staged_bytes(&half) < least) {
            best = axis;
            least = staged_bytes(&half);
        }
    }
    return best;
}

static optgpu_status run_staged(gpu_session *gpu, const product *p, char *block) {
    product staged = *p;
    host_matrices hosts[OPERAND_COUNT];
    for (int which = 0; which < OPERAND_COUNT; which++) {
        hosts[which] = optgpu_host_matrices(p, which);
        const int64_t bytes = packed_bytes(&hosts[which]);
        if (bytes == 0)
            continue;
        if (which < OPERAND_C || p->beta != 0)
            TRY(optgpu_upload(gpu, block, bytes, optgpu_pack_matrices, &hosts[which]));
        optgpu_use_packed(&staged, which, block);
        block += round_up(bytes, ALIGNMENT);
    }
    TRY(optgpu_queue_product(gpu, &staged));
    for (int which = OPERAND_C; which < OPERAND_COUNT; which++)
        if (hosts[which].base)
            TRY(optgpu_download(gpu, staged.operands[which].base, packed_bytes(&hosts[which]),
                                optgpu_pack_matrices, &hosts[which]));
    return optgpu_session_wait(gpu);
}

static optgpu_status run_halves(gpu_session *gpu, const product *p, product_axis axis) {
    const int64_t length = axis_length(p, axis), half = divide_up(length, 2);
    const product first = optgpu_product_slice(p, axis, 0, half);
    const product second = optgpu_product_slice(p, axis, half, length - half);
    TRY(optgpu_run_on_gpu(gpu, &first));
    return optgpu_run_on_gpu(gpu, &second);
}

optgpu_status optgpu_run_on_gpu(gpu_session *gpu, const product *p) {
    const int64_t bytes = staged_bytes(p);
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
    status = run_staged(gpu, p, block);
    optgpu_pool_give_back(&gpu->pool, block);
    return status;
}
