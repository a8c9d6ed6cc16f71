/* The pointer-array and variable forms of GEMM. Every item is checked before any is computed. */
#include "core/addressable.h"
#include "core/error.h"
#include "gemm/check.h"
#include "gemm/cpu/multiply.h"
#include "gemm/gpu/listed.h"
#include "gemm/gpu/tables.h"
#include "gemm/item_list.h"
#include "gemm/run.h"

#include <stdlib.h>

enum { MOST_ARRAYS = 11, ENTRY_BYTES = 8 };

/* The host's copies of the caller's device arrays. */
typedef struct {
    int count;
    void *arrays[MOST_ARRAYS];
} host_copies;

typedef struct {
    bool has_device_matrix, has_host_matrix;
    double gain;
} list_survey;

/* `array` may be NULL. */
static optgpu_status bring_to_host(const item_list *list, const char *name, const void *array,
                                   host_copies *copies, const void **readable) {
    bool on_device = false;
    *readable = array;
    TRY(optgpu_context_locate(list->ctx, name, array, &on_device));
    if (!on_device)
        return OPTGPU_OK;
    void *copy = reallocarray(NULL, (size_t)list->count, ENTRY_BYTES);
    if (!copy)
        return FAIL_NO_MEMORY("a copy of a device array");
    *readable = copies->arrays[copies->count++] = copy;
    return optgpu_copy(list->ctx, copy, array, list->count * ENTRY_BYTES);
}

static optgpu_status bring_arrays_to_host(item_list *list, host_copies *copies) {
    const void *readable = NULL;
#define BRING(name, member) \
    do { \
        TRY(bring_to_host(list, name, list->member, copies, &readable)); \
        list->member = readable; \
    } while (0)
    for (int which = 0; which <= OPERAND_C; which++)
        BRING(list->common.operands[which].name, matrices[which]);
    if (list->step == 0)
        return OPTGPU_OK;
    BRING(list->is_transposed ? "n" : "m", m);
    BRING(list->is_transposed ? "m" : "n", n);
    BRING("k", k);
    BRING("alpha", alpha);
    BRING("beta", beta);
    BRING(list->is_transposed ? "ldb" : "lda", lds[OPERAND_A]);
    BRING(list->is_transposed ? "lda" : "ldb", lds[OPERAND_B]);
    BRING("ldc", lds[OPERAND_C]);
    return OPTGPU_OK;
}

static void transpose_list(item_list *list) {
    const item_list before = *list;
    optgpu_product_transpose(&list->common);
    list->m = before.n;
    list->n = before.m;
    for (int which = OPERAND_A; which <= OPERAND_B; which++) {
        list->lds[which] = before.lds[OPERAND_B - which];
        list->matrices[which] = before.matrices[OPERAND_B - which];
    }
    list->is_transposed = true;
}

static optgpu_status survey_items(item_list *list, list_survey *survey) {
    for (int64_t index = 0; (index = optgpu_skip_plain_items(list, index, list->count)) < list->count;
         index++) {
        product item;
        TRY(optgpu_list_item(list, index, &item));
        for (const operand *found = item.operands; found <= item.operands + OPERAND_C; found++) {
            survey->has_device_matrix |= found->on_device;
            survey->has_host_matrix |= found->base && !found->on_device;
        }
        survey->gain += gain_from_gpu(&item);
    }
    return OPTGPU_OK;
}

/* Small items in host memory are shared among threads, a group at a time. */
static optgpu_status run_list_on_cpu(item_list *list) {
    enum { GROUP_ITEMS = 1024 };
    product *group = malloc(GROUP_ITEMS * sizeof *group);
    if (!group)
        return FAIL_NO_MEMORY("a batch");
    optgpu_status status = OPTGPU_OK;
    for (int64_t index = 0, size = 0; index < list->count && status == OPTGPU_OK; index++) {
        product *item = &group[size];
        status = optgpu_list_item(list, index, item);
        if (status == OPTGPU_OK && !is_empty(item)) {
            if (has_device_operand(item) || !optgpu_is_for_one_thread(item))
                status = optgpu_run_on_cpu(list->ctx, item);
            else
                size++;
        }
        if (status == OPTGPU_OK && (size == GROUP_ITEMS || index == list->count - 1)) {
            status = optgpu_multiply_each_on_cpu(group, size);
            size = 0;
        }
    }
    free(group);
    return status;
}

static optgpu_status run_readable_list(item_list *list) {
    list_survey survey = {0};
    gpu_session *gpu = NULL;
    TRY(survey_items(list, &survey));
    if (!survey.has_device_matrix && !survey.has_host_matrix)
        return OPTGPU_OK;
    TRY(optgpu_context_begin_work(list->ctx, survey.has_device_matrix || survey.gain >= LEAST_GAIN_FOR_GPU,
                                  list->common.input, &gpu));
    if (!gpu)
        return run_list_on_cpu(list);
    bool done = false;
    if (list->step == 0 && !survey.has_host_matrix)
        TRY(optgpu_try_tables(gpu, list, true, &done));
    return done ? OPTGPU_OK : optgpu_run_list_on_gpu(gpu, list);
}

/* Reading a long table would take the host longer than the GPU needs for the products. */
static optgpu_status try_unread_tables(const item_list *list, bool *done) {
    char *const *results = list->matrices[OPERAND_C];
    bool on_device = false;
    gpu_session *gpu = NULL;
    TRY(optgpu_context_locate(list->ctx, "c", results, &on_device));
    if (results && !on_device && optgpu_context_locate(list->ctx, "c", results[0], &on_device) != OPTGPU_OK)
        return OPTGPU_OK;
    if (on_device)
        TRY(optgpu_context_begin_work(list->ctx, true, list->common.input, &gpu));
    return gpu ? optgpu_try_tables(gpu, list, false, done) : OPTGPU_OK;
}

static optgpu_status run_copied_list(item_list *list, optgpu_layout layout, host_copies *copies) {
    bool done = false;
    if (layout == OPTGPU_ROW_MAJOR)
        transpose_list(list);
    /* Queued work may still be writing the arrays. */
    TRY(optgpu_synchronize(list->ctx));
    if (list->step == 0)
        TRY(try_unread_tables(list, &done));
    if (done)
        return OPTGPU_OK;
    TRY(bring_arrays_to_host(list, copies));
    return run_readable_list(list);
}

static optgpu_status run_list(item_list *list, optgpu_layout layout) {
    host_copies copies = {0};
    const optgpu_status status = run_copied_list(list, layout, &copies);
    while (copies.count > 0)
        free(copies.arrays[--copies.count]);
    return status;
}

optgpu_status optgpu_gemm_batched(optgpu_context *ctx, optgpu_type input, optgpu_type output,
                                  optgpu_layout layout, optgpu_transpose transa, optgpu_transpose transb,
                                  int64_t m, int64_t n, int64_t k, double alpha, const void *const *a,
                                  int64_t lda, const void *const *b, int64_t ldb, double beta, void *const *c,
                                  int64_t ldc, int64_t count) {
    TRY(check_element_count("count", count, ENTRY_BYTES));
    /* An empty batch checks all that the items share. */
    TRY(optgpu_gemm_strided_batched(ctx, input, output, layout, transa, transb, m, n, k, alpha, NULL, lda, 0,
                                    NULL, ldb, 0, beta, NULL, ldc, 0, 0));
    if (count == 0 || m == 0 || n == 0)
        return OPTGPU_OK;
    item_list list = {.ctx = ctx,
                      .count = count,
                      .m = &m,
                      .n = &n,
                      .k = &k,
                      .lds = {&lda, &ldb, &ldc},
                      .alpha = &alpha,
                      .beta = &beta,
                      .matrices = {(char *const *)a, (char *const *)b, (char *const *)c}};
    TRY(optgpu_start_gemm(&list.common, input, output, layout, transa, transb));
    return run_list(&list, layout);
}

optgpu_status optgpu_gemm_variable_batched(optgpu_context *ctx, optgpu_type input, optgpu_type output,
                                           optgpu_layout layout, optgpu_transpose transa,
                                           optgpu_transpose transb, const int64_t *m, const int64_t *n,
                                           const int64_t *k, const double *alpha, const void *const *a,
                                           const int64_t *lda, const void *const *b, const int64_t *ldb,
                                           const double *beta, void *const *c, const int64_t *ldc,
                                           int64_t count) {
    REQUIRE_POINTER(ctx);
    item_list list = {.ctx = ctx,
                      .count = count,
                      .step = 1,
                      .m = m,
                      .n = n,
                      .k = k,
                      .lds = {lda, ldb, ldc},
                      .alpha = alpha,
                      .beta = beta,
                      .matrices = {(char *const *)a, (char *const *)b, (char *const *)c}};
    TRY(optgpu_start_gemm(&list.common, input, output, layout, transa, transb));
    TRY(check_element_count("count", count, ENTRY_BYTES));
    if (count == 0)
        return OPTGPU_OK;
    REQUIRE_POINTER(m);
    REQUIRE_POINTER(n);
    REQUIRE_POINTER(k);
    REQUIRE_POINTER(alpha);
    REQUIRE_POINTER(lda);
    REQUIRE_POINTER(ldb);
    REQUIRE_POINTER(beta);
    REQUIRE_POINTER(ldc);
    return run_list(&list, layout);
}
