#include "gemm/item_list.h"

#include "core/error.h"
#include "gemm/check.h"

#include <float.h>
#include <math.h>

enum { DEEPEST_PLAIN_ITEM = 256 };

product optgpu_item_of(const item_list *list, int64_t index) {
    const int64_t at = index * list->step;
    product item = list->common;
    item.m = list->m[at], item.n = list->n[at], item.k = list->k[at];
    item.alpha = list->alpha[at], item.beta = list->beta[at];
    for (int which = 0; which <= OPERAND_C; which++)
        item.operands[which].ld = list->lds[which][at];
    return item;
}

static optgpu_status describe_item(item_list *list, int64_t index, product *item) {
    *item = optgpu_item_of(list, index);
    TRY(list->is_transposed ? optgpu_check_sizes(item->n, item->m, item->k)
                            : optgpu_check_sizes(item->m, item->n, item->k));
    for (int which = 0; which <= OPERAND_C; which++)
        item->operands[which].base = list->matrices[which] ? list->matrices[which][index] : NULL;
    TRY(optgpu_check_product(item));
    for (int which = 0; which <= OPERAND_C; which++) {
        operand *found = &item->operands[which];
        if (found->base) {
            TRY(optgpu_context_locate_near(list->ctx, found->name, found->base, &list->latest[which]));
            found->on_device = list->latest[which].on_device;
        }
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_list_item(item_list *list, int64_t index, product *item) {
    const optgpu_status status = describe_item(list, index, item);
    return status == OPTGPU_OK ? status
                               : FAIL_AT(status, index, "item %" PRId64 ": %s", index, optgpu_last_error());
}

static inline bool is_plain_matrix(const item_list *list, int which, int64_t index, int64_t rows,
                                   uintptr_t misalignment) {
    const int64_t ld = list->lds[which][index * list->step];
    const uintptr_t address = (uintptr_t)list->matrices[which][index];
    return ld >= rows && ld <= INT32_MAX && address - list->latest[which].begin < list->latest[which].bytes &&
           (address & misalignment) == 0;
}

static int64_t skip_serially(const item_list *list, int64_t index, int64_t end) {
    const product *common = &list->common;
    const located_range *latest = list->latest;
    if (common->input == OPTGPU_I8 || !latest[OPERAND_A].on_device || !latest[OPERAND_B].on_device ||
        !latest[OPERAND_C].on_device)
        return index;
    const uintptr_t input_bits = (uintptr_t)type_bytes(common->input) - 1,
                    output_bits = (uintptr_t)type_bytes(common->output) - 1;
    for (; index < end; index++) {
        const int64_t at = index * list->step, m = list->m[at], n = list->n[at], k = list->k[at];
        if (!(m > 0 && m <= LISTED_SIDE && n > 0 && n <= LISTED_SIDE && k > 0 && k <= DEEPEST_PLAIN_ITEM &&
              fabs(list->alpha[at]) >= (double)FLT_MIN &&
              is_plain_matrix(list, OPERAND_A, index, common->transposes_a ? k : m, input_bits) &&
              is_plain_matrix(list, OPERAND_B, index, common->transposes_b ? n : k, input_bits) &&
              is_plain_matrix(list, OPERAND_C, index, m, output_bits)))
            break;
    }
    return index;
}

/* Threads are started only after a stretch of plain items, and look only so far ahead, since a list may mix the
 * kinds. */
int64_t optgpu_skip_plain_items(item_list *list, int64_t index, int64_t end) {
    if (index >= list->plain_begin && index < list->plain_end)
        return smaller(list->plain_end, end);
    const int64_t begin = index, probe_end = smaller(index + ITEMS_PER_THREAD / 4, end);
    index = skip_serially(list, index, probe_end);
    for (int64_t ahead = probe_end; index == ahead && index < end;) {
        const int threads = threads_for_items(end - index);
        const int64_t from = index,
                      each = divide_up(smaller(end - from, 4 * ITEMS_PER_THREAD * threads), threads);
        index = ahead = smaller(from + each * threads, end);
#pragma omp parallel for num_threads(threads) if (threads > 1) reduction(min : index)
        for (int share = 0; share < threads; share++) {
            const int64_t share_end = smaller(from + (share + 1) * each, ahead);
            const int64_t found = skip_serially(list, from + share * each, share_end);
            index = found < share_end ? smaller(index, found) : index;
        }
    }
    if (index - begin > list->plain_end - list->plain_begin) {
        list->plain_begin = begin;
        list->plain_end = index;
    }
    return index;
}
