#include "gemm/gpu/tables.h"

#include "core/error.h"
#include "gemm/check.h"
#include "gemm/cuda/cublas.h"
#include "gemm/gpu/launch.h"
#include "gemm/gpu/route.h"
#include "gpu/staging.h"

#define INLINE static inline
#include "gemm/kernel/span.h"

enum { TABLES = OPERAND_C + 1, SURVEY_THREADS = 128, ADDRESSES_PER_THREAD = 8, MOST_SURVEY_GROUPS = 256 };

/* cuBLAS cannot see the addresses in a table, and its tensor-core kernels assume this alignment. */
enum { CUBLAS_ALIGNMENT = 16 };

static optgpu_status survey_tables(gpu_session *gpu, const product *p, void **scratch, address_span *spans) {
    const int64_t groups =
        smaller(divide_up(p->count, SURVEY_THREADS * ADDRESSES_PER_THREAD), MOST_SURVEY_GROUPS);
    const int64_t bytes = TABLES * groups * (int64_t)sizeof(address_span);
    address_span parts[TABLES * MOST_SURVEY_GROUPS];
    TRY(optgpu_pool_take(&gpu->pool, bytes, scratch));
    product any_type = *p;
    any_type.input = OPTGPU_F32;
    matrix_launch launch;
    optgpu_start_launch(&launch, "gemm/kernel/survey.h", &any_type, SURVEY_THREADS);
    launch.args.splits = groups;
    launch.args.partials = integer_address(*scratch);
    TRY(optgpu_launch(gpu, &launch, OPTGPU_F32, TABLES * groups));
    TRY(optgpu_download(gpu, *scratch, bytes, optgpu_pack_contiguous, parts));
    for (int64_t i = 0; i < TABLES * groups; i++)
        spans[i / groups] = i % groups == 0 ? parts[i] : joined_spans(spans[i / groups], parts[i]);
    return OPTGPU_OK;
}

static bool is_in_one_allocation(const item_list *list, address_span span) {
    located_range range = {0};
    const void *lowest = (const void *)(intptr_t)span.lowest; // NOLINT(performance-no-int-to-ptr): it was one
    return optgpu_context_locate_near(list->ctx, "", lowest, &range) == OPTGPU_OK && range.on_device &&
           (uintptr_t)span.highest - range.begin < range.bytes;
}

static bool suits_tables(gpu_session *gpu, const item_list *list, const product *p, const address_span *spans,
                         bool is_checked) {
    const bool needs_alignment =
        p->input > OPTGPU_F32 && optgpu_is_general_product(gpu, p) && optgpu_cublas_is_available(gpu);
    bool suits = true;
    for (int which = 0; which < TABLES; which++)
        suits = suits &&
                spans[which].bits % (needs_alignment ? CUBLAS_ALIGNMENT : element_bytes(p, which)) == 0 &&
                (is_checked || is_in_one_allocation(list, spans[which]));
    return suits;
}

static optgpu_status run_tables(gpu_session *gpu, const item_list *list, product *p, bool is_checked,
                                void **scratch, bool *done) {
    const int64_t bytes = p->count * (int64_t)sizeof(void *);
    bool has_host_table = false;
    for (int which = 0; which < TABLES; which++) {
        operand *table = &p->operands[which];
        TRY(optgpu_context_locate(list->ctx, table->name, table->base, &table->on_device));
        if (!table->on_device) {
            TRY(optgpu_pool_take(&gpu->pool, bytes, &scratch[which]));
            TRY(optgpu_upload(gpu, scratch[which], bytes, optgpu_pack_contiguous, table->base));
            table->base = scratch[which];
            has_host_table = true;
        }
        table->is_table = table->on_device = true;
    }
    address_span spans[TABLES] = {{0}};
    TRY(survey_tables(gpu, p, &scratch[TABLES], spans));
    if (!suits_tables(gpu, list, p, spans, is_checked))
        return OPTGPU_OK;
    *done = true;
    TRY(optgpu_queue_product(gpu, p));
    return has_host_table ? optgpu_session_wait(gpu) : OPTGPU_OK;
}

optgpu_status optgpu_try_tables(gpu_session *gpu, const item_list *list, bool is_checked, bool *done) {
    product p = optgpu_item_of(list, 0);
    for (int which = 0; which < TABLES; which++)
        p.operands[which].base = (char *)list->matrices[which];
    /* The tables stand in for the matrices in this check. What is unusual is left to the general path. */
    if (optgpu_check_product(&p) != OPTGPU_OK || p.k == 0 ||
        list->count > gpu->description.largest_allocation / (int64_t)sizeof(void *) / 2)
        return OPTGPU_OK;
    p.count = list->count;
    void *scratch[TABLES + 1] = {NULL};
    const optgpu_status status = run_tables(gpu, list, &p, is_checked, scratch, done);
    for (int i = 0; i < COUNT_OF(scratch); i++)
        optgpu_pool_give_back(&gpu->pool, scratch[i]);
    return status;
}
