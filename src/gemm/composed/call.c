#include "gemm/composed/call.h"

#include "core/error.h"
#include "core/traps.h"
#include "gemm/check.h"
#include "gemm/cpu/multiply.h"
#include "gemm/gpu/route.h"
#include "gemm/moving.h"
#include "gpu/context.h"

#include <stdlib.h>

enum { SHARE_OF_MEMORY = 8 };

#define FOR_ARRAYS(array, call) \
    for (call_array *array = (call)->arrays; array < (call)->arrays + MOST_CALL_ARRAYS; array++)

static optgpu_status check_array(optgpu_context *ctx, call_array *array) {
    if (!array->is_read && !array->is_written) {
        array->at.base = NULL;
        return OPTGPU_OK;
    }
    TRY(optgpu_check_spacing(&array->at, array->shape));
    TRY(optgpu_check_memory(&array->at, array->shape, array->element_bytes, 1, false));
    /* A single column takes no step, so its leading dimension may be anything. */
    array->at.ld = array->shape.columns > 1 ? array->at.ld : array->shape.rows;
    return optgpu_context_locate(ctx, array->at.name, array->at.base, &array->at.on_device);
}

static footprint footprint_of(const call_array *array) {
    return (footprint){integer_address(array->at.base), array->shape.rows * array->element_bytes,
                       array->at.ld * array->element_bytes, array->shape.columns};
}

static optgpu_status check_apart(const call_array *input, const call_array *output) {
    const bool is_in_place =
        input->may_be_output && input->at.base == output->at.base && input->at.ld == output->at.ld;
    if (input != output && input->is_read && output->is_written && !is_in_place &&
        optgpu_footprints_meet(footprint_of(input), footprint_of(output)))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "%s overlaps %s", output->at.name, input->at.name);
    return OPTGPU_OK;
}

static composed_call some_items(const composed_call *call, int64_t first, int64_t count) {
    composed_call piece = *call;
    piece.items = count;
    FOR_ARRAYS (array, &piece) {
        if (array->has_items) {
            array->at.base += first * array->at.ld * array->element_bytes;
            array->shape.columns = count;
        }
    }
    return piece;
}

/* How many items' host arrays the GPU should hold at once; 0 if it has no room for one. */
static int64_t items_at_once(const gpu_session *gpu, const composed_call *call) {
    const device_description *device = &gpu->description;
    const int64_t share = memory_share(device, SHARE_OF_MEMORY);
    composed_call one = some_items(call, 0, 1);
    if (call->kept_bytes > device->largest_allocation)
        return 0;
    int64_t items = call->items, total = call->kept_bytes;
    FOR_ARRAYS (array, &one) {
        const bool is_staged = array->at.base && !array->at.on_device;
        const int64_t bytes = is_staged ? array->shape.rows * array->shape.columns * array->element_bytes : 0;
        total += bytes;
        if (bytes > device->largest_allocation || total > device->memory_bytes)
            return 0;
        if (array->has_items && bytes > 0)
            items = clamped(share / bytes, 1, items);
    }
    return items;
}

static optgpu_status compute(gpu_session *gpu, const void *call) {
    return ((const composed_call *)call)->compute(gpu, call);
}

/* Each array gets a block of its own, since together they may be more than one allocation can be. */
static optgpu_status run_piece(optgpu_context *ctx, gpu_session *gpu, composed_call piece) {
    _Static_assert((int)MOST_CALL_ARRAYS <= (int)MOST_MOVABLE_ARRAYS, "every array can move");
    movable_call movable = {.compute = compute, .call = &piece};
    FOR_ARRAYS (array, &piece)
        movable.arrays[movable.array_count++] = (movable_array){
            &array->at, array->shape, array->element_bytes, 1, PART_WHOLE, array->is_read, array->is_written};
    return gpu ? optgpu_compute_staged(gpu, &movable, NULL) : optgpu_compute_mirrored(ctx, &movable);
}

optgpu_status optgpu_run_composed(optgpu_context *ctx, composed_call *call) {
    WITHOUT_TRAPS(omp_get_max_threads());
    bool suits_gpu = call->suits_gpu;
    FOR_ARRAYS (array, call) {
        TRY(check_array(ctx, array));
        suits_gpu |= array->at.on_device;
    }
    FOR_ARRAYS (input, call) {
        FOR_ARRAYS (output, call)
            TRY(check_apart(input, output));
    }
    gpu_session *gpu = NULL;
    TRY(optgpu_context_begin_work(ctx, suits_gpu, OPTGPU_F32, &gpu));
    const int64_t at_once = gpu ? items_at_once(gpu, call) : 0;
    if (gpu && at_once == 0)
        TRY(optgpu_context_begin_work(ctx, false, OPTGPU_F32, &gpu));
    if (!gpu)
        return run_piece(ctx, NULL, *call);
    const int64_t each = larger(at_once, 1);
    for (int64_t first = 0; first < call->items; first += each)
        TRY(run_piece(ctx, gpu, some_items(call, first, smaller(each, call->items - first))));
    return OPTGPU_OK;
}

optgpu_status optgpu_take_workspace(gpu_session *gpu, int64_t bytes, void **memory) {
    if (gpu)
        return optgpu_pool_take(&gpu->pool, bytes, memory);
    *memory = malloc((size_t)bytes);
    return *memory ? OPTGPU_OK : FAIL_NO_MEMORY("a workspace");
}

void optgpu_return_workspace(gpu_session *gpu, void *memory) {
    if (gpu)
        optgpu_pool_give_back(&gpu->pool, memory);
    else
        free(memory);
}

optgpu_status optgpu_multiply_placed(gpu_session *gpu, product p) {
    for (int which = 0; which <= OPERAND_C; which++)
        p.operands[which].on_device = gpu != NULL;
    return gpu ? optgpu_queue_product(gpu, &p) : optgpu_multiply_on_cpu(&p);
}
