/* Lets a GPU compute on host arrays, through packed copies of as many items as fit. */
#include "core/error.h"
#include "gpu/staging.h"
#include "linalg/batched/batch.h"

enum { ALIGNMENT = 256, SHARE_OF_MEMORY = 4 };

/* Larger pieces would be no quicker. */
#define LARGEST_PIECE (256 * MIB)

static int64_t staged_bytes(const matrix_batch *batch, int64_t count) {
    const matrix_batch piece = optgpu_batch_slice(batch, 0, count);
    int64_t bytes = 0;
    for (int which = 0; which < ITEM_ARRAYS; which++) {
        const host_matrices host = optgpu_batch_matrices(&piece, which);
        bytes += round_up(packed_bytes(&host), ALIGNMENT);
    }
    return bytes;
}

/* Outputs are sent too, because an item that fails leaves them as they are. */
static optgpu_status run_piece(gpu_session *gpu, const matrix_batch *piece, char *block) {
    matrix_batch staged = *piece;
    host_matrices hosts[ITEM_ARRAYS];
    for (int which = 0; which < ITEM_ARRAYS; which++) {
        hosts[which] = optgpu_batch_matrices(piece, which);
        if (!hosts[which].base)
            continue;
        if (which != ITEM_INFO)
            TRY(optgpu_upload(gpu, block, packed_bytes(&hosts[which]), optgpu_pack_matrices, &hosts[which]));
        optgpu_point_to_packed(&staged.arrays[which], stored_shape(piece, which), block);
        block += round_up(packed_bytes(&hosts[which]), ALIGNMENT);
    }
    TRY(optgpu_queue_batch(gpu, &staged));
    for (int which = 0; which < ITEM_ARRAYS; which++)
        if (hosts[which].base && form_of(piece->shape, which).is_written)
            TRY(optgpu_download(gpu, staged.arrays[which].base, packed_bytes(&hosts[which]),
                                optgpu_pack_matrices, &hosts[which]));
    return optgpu_session_wait(gpu);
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
        const matrix_batch piece = optgpu_batch_slice(batch, first, smaller(each, batch->count - first));
        status = run_piece(gpu, &piece, block);
    }
    optgpu_pool_give_back(&gpu->pool, block);
    return status;
}
