/* Lets either kind of device compute a batch whose arrays are in any memory. */
#include "gemm/moving.h"
#include "linalg/batched/batch.h"

enum { SHARE_OF_MEMORY = 4 };

/* Larger pieces would be no quicker. */
#define LARGEST_PIECE (256 * MIB)

static optgpu_status compute(gpu_session *gpu, const void *batch) {
    return gpu ? optgpu_queue_batch(gpu, batch) : optgpu_compute_batch_on_cpu(batch);
}

/* Outputs are sent too, because an item that fails leaves them as they are. */
static movable_call as_movable(matrix_batch *batch) {
    _Static_assert((int)ITEM_ARRAYS <= (int)MOST_MOVABLE_ARRAYS, "every array can move");
    movable_call movable = {.array_count = ITEM_ARRAYS, .compute = compute, .call = batch};
    for (int which = 0; which < ITEM_ARRAYS; which++) {
        const array_form form = form_of(batch->shape, which);
        movable.arrays[which] = (movable_array){&batch->arrays[which],
                                                stored_shape(batch, which),
                                                array_element_bytes(batch, which),
                                                batch->count,
                                                form.part,
                                                .is_read = which != ITEM_INFO,
                                                .is_written = form.is_written};
    }
    return movable;
}

static int64_t staged_bytes(const matrix_batch *batch, int64_t count) {
    matrix_batch piece = optgpu_batch_slice(batch, 0, count);
    const movable_call movable = as_movable(&piece);
    return optgpu_staged_bytes(&movable);
}

optgpu_status optgpu_run_batch_on_gpu(gpu_session *gpu, const matrix_batch *batch) {
    bool has_host_array = false;
    for (int which = 0; which < ITEM_ARRAYS; which++)
        has_host_array |= batch->arrays[which].base && !batch->arrays[which].on_device;
    if (!has_host_array)
        return optgpu_queue_batch(gpu, batch);
    const int64_t room = smaller(LARGEST_PIECE, memory_share(&gpu->description, SHARE_OF_MEMORY));
    int64_t each = batch->count;
    while (each > 1 && staged_bytes(batch, each) > room && staged_bytes(batch, each) > staged_bytes(batch, 1))
        each = divide_up(each, 2);
    void *block = NULL;
    optgpu_status status = optgpu_pool_take(&gpu->pool, staged_bytes(batch, each), &block);
    for (int64_t first = 0; first < batch->count && status == OPTGPU_OK; first += each) {
        matrix_batch piece = optgpu_batch_slice(batch, first, smaller(each, batch->count - first));
        const movable_call movable = as_movable(&piece);
        status = optgpu_compute_staged(gpu, &movable, block);
    }
    optgpu_pool_give_back(&gpu->pool, block);
    return status;
}

optgpu_status optgpu_run_batch_on_cpu(optgpu_context *ctx, const matrix_batch *batch) {
    matrix_batch mirrored = *batch;
    const movable_call movable = as_movable(&mirrored);
    return optgpu_compute_mirrored(ctx, &movable);
}
