/* A list of items of one shape is a product whose operands are tables of addresses. */
#include "core/error.h"
#include "gemm/cuda/cublas.h"
#include "gemm/gpu/listed.h"
#include "gemm/gpu/route.h"
#include "gpu/staging.h"

/* cuBLAS cannot see the addresses in a table, and its tensor-core kernels assume this alignment. */
enum { TABLE_ALIGNMENT = 16 };

static bool suits_tables(const gpu_session *gpu, const item_list *list, const product *item) {
    if (item->input == OPTGPU_F64 || item->input == OPTGPU_F32 || !optgpu_cublas_is_available(gpu))
        return true;
    uintptr_t bits = 0;
    for (int which = 0; which <= OPERAND_C; which++)
        for (int64_t index = 0; item->operands[which].base && index < list->count; index++)
            bits |= (uintptr_t)list->matrices[which][index];
    return bits % TABLE_ALIGNMENT == 0;
}

static optgpu_status run_tables(gpu_session *gpu, const item_list *list, product p, int64_t first,
                                char *tables) {
    const int64_t bytes = p.count * (int64_t)sizeof(void *);
    for (int which = 0; which <= OPERAND_C; which++, tables += bytes) {
        if (!p.operands[which].base)
            continue;
        TRY(optgpu_upload(gpu, tables, bytes, optgpu_pack_contiguous, list->matrices[which] + first));
        p.operands[which].base = tables;
        p.operands[which].is_table = true;
    }
    return optgpu_queue_product(gpu, &p);
}

optgpu_status optgpu_run_uniform_list_on_gpu(gpu_session *gpu, item_list *list) {
    product p;
    TRY(optgpu_list_item(list, 0, &p));
    if (!suits_tables(gpu, list, &p))
        return optgpu_run_list_on_gpu(gpu, list);
    const int64_t item_bytes = (OPERAND_C + 1) * (int64_t)sizeof(void *);
    const int64_t most =
        smaller(list->count, smaller(gpu->description.largest_allocation / 2, 64 * MIB) / item_bytes);
    void *tables = NULL;
    optgpu_status status = optgpu_pool_take(&gpu->pool, most * item_bytes, &tables);
    for (int64_t first = 0; first < list->count && status == OPTGPU_OK; first += most) {
        p.count = smaller(most, list->count - first);
        status = run_tables(gpu, list, p, first, tables);
    }
    optgpu_pool_give_back(&gpu->pool, tables);
    return status == OPTGPU_OK ? optgpu_session_wait(gpu) : status;
}
