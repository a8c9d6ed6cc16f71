/* Takes a batch to the device that is to compute it. */
#include "core/error.h"
#include "core/traps.h"
#include "gemm/check.h"
#include "gpu/context.h"
#include "linalg/batched/batch.h"

#include <omp.h>

/* With fewer multiplications for each entry, moving it takes as long as using it; with fewer items, most of a
 * GPU idles. */
enum { LEAST_INTENSITY_FOR_GPU = 128, FEWEST_ITEMS_FOR_GPU = 256 };

/* One core does this many here in the time that starting a GPU and compiling take. */
#define LEAST_WORK_FOR_GPU 0x1p33

static bool repays_moving(const matrix_batch *batch) {
    const double each = optgpu_item_multiplications(batch->shape);
    return each >= (double)LEAST_INTENSITY_FOR_GPU * batch->shape.m * batch->shape.n &&
           batch->count >= FEWEST_ITEMS_FOR_GPU &&
           each * (double)batch->count >= LEAST_WORK_FOR_GPU * omp_get_max_threads();
}

static bool has_empty_items(item_shape shape) {
    return shape.m == 0 || shape.n == 0 || (is_solve(shape) && shape.k == 0);
}

/* Drops the arrays that are not accessed. */
static optgpu_status check_arrays(matrix_batch *batch) {
    for (int which = 0; which < ITEM_ARRAYS; which++) {
        operand *checked = &batch->arrays[which];
        if (!checked->name)
            continue;
        const matrix_shape shape = stored_shape(batch, which);
        TRY(optgpu_check_spacing(checked, shape));
        if (batch->count > 0 && (which == ITEM_INFO || (!has_empty_items(batch->shape) && shape.rows > 0)))
            TRY(optgpu_check_memory(checked, shape, array_element_bytes(batch, which), batch->count,
                                    form_of(batch->shape, which).is_written));
        else
            checked->base = NULL;
    }
    return OPTGPU_OK;
}

/* Empty items all succeed. */
static optgpu_status clear_info(optgpu_context *ctx, const matrix_batch *batch) {
    static const int32_t zeros[4096];
    for (int64_t first = 0; first < batch->count; first += COUNT_OF(zeros))
        TRY(optgpu_copy(ctx, (int32_t *)batch->arrays[ITEM_INFO].base + first, zeros,
                        smaller(COUNT_OF(zeros), batch->count - first) * (int64_t)sizeof *zeros));
    return OPTGPU_OK;
}

optgpu_status optgpu_run_batch(optgpu_context *ctx, matrix_batch *batch) {
    TRY(check_arrays(batch));
    bool has_device_array = false;
    for (operand *found = batch->arrays; found < batch->arrays + ITEM_ARRAYS; found++) {
        if (found->base)
            TRY(optgpu_context_locate(ctx, found->name, found->base, &found->on_device));
        has_device_array |= found->on_device;
    }
    if (batch->count == 0 || has_empty_items(batch->shape))
        return clear_info(ctx, batch);
    WITHOUT_TRAPS(omp_get_max_threads());
    gpu_session *gpu = NULL;
    TRY(optgpu_context_begin_work(ctx, has_device_array || repays_moving(batch), batch->type, &gpu));
    return gpu ? optgpu_run_batch_on_gpu(gpu, batch) : optgpu_run_batch_on_cpu(ctx, batch);
}
