#include "gemm/sparse/matrix.h"

#include "gemm/composed/call.h"

#include <stdlib.h>

optgpu_status optgpu_sparse_place(optgpu_sparse *sparse, gpu_session *gpu) {
    if (sparse->memory && sparse->holder == gpu)
        return OPTGPU_OK;
    const int64_t bytes = compressed_bytes(sparse);
    void *memory = NULL;
    optgpu_status status = optgpu_take_workspace(gpu, bytes, &memory);
    if (status == OPTGPU_OK && sparse->memory)
        status = optgpu_copy(sparse->ctx, memory, sparse->memory, bytes);
    if (status != OPTGPU_OK) {
        optgpu_return_workspace(gpu, memory);
        return status;
    }
    optgpu_return_workspace(sparse->holder, sparse->memory);
    sparse->holder = gpu;
    sparse->memory = memory;
    return OPTGPU_OK;
}

void optgpu_sparse_destroy(optgpu_sparse *sparse) {
    if (!sparse)
        return;
    optgpu_return_workspace(sparse->holder, sparse->memory);
    optgpu_context_destroy(sparse->ctx);
    free(sparse);
}
