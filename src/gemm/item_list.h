/* A batch whose items are given one by one, in arrays. */
#ifndef OPTGPU_GEMM_ITEM_LIST_H
#define OPTGPU_GEMM_ITEM_LIST_H

#include "gemm/product.h"
#include "gpu/context.h"
#include "gpu/staging.h"

/* Everything is column-major. */
typedef struct {
    optgpu_context *ctx;
    product common; /* the types, transposes and names */
    int64_t count;
    int64_t step; /* through the arrays of numbers; 0 if all items share them */
    const int64_t *m, *n, *k, *lds[OPERAND_C + 1];
    const double *alpha, *beta;
    char *const *matrices[OPERAND_C + 1];
    bool is_transposed;                  /* whether the caller's m is n here */
    located_range latest[OPERAND_C + 1]; /* where each operand was last found */
    int64_t plain_begin, plain_end;      /* the longest stretch known to be plain */
} item_list;

enum { ITEMS_PER_THREAD = 1024 };

/* One core reads a list more slowly than a GPU computes its items. */
static inline int threads_for_items(int64_t items) { return copy_threads(items >= 2 * ITEMS_PER_THREAD); }

/* Unchecked, and without its matrices. */
product optgpu_item_of(const item_list *list, int64_t index);

/* Checks and locates an item. A failure carries its index. */
optgpu_status optgpu_list_item(item_list *list, int64_t index, product *item);

/* The first item from `index` on that is not plain, or else `end`. A plain item is surely valid, is one
 * listed_tile, and lies in the same device memory as the latest listed one. A GPU computes such an item in less
 * time than optgpu_list_item takes. */
int64_t optgpu_skip_plain_items(item_list *list, int64_t index, int64_t end);

#endif
