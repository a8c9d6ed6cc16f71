#include "optim/name_index.h"

#include <stdlib.h>
#include <string.h>

static int compare_places(const void *a, const void *b, void *list) {
    const char *const *names = list;
    return strcmp(names[*(const int *)a], names[*(const int *)b]);
}

int *optgpu_order_names(const char *const *names, int count) {
    int *order = calloc((size_t)count + 1, sizeof *order);
    if (!order)
        return NULL;
    for (int k = 0; k < count; k++)
        order[k] = k;
    qsort_r(order, (size_t)count, sizeof *order, compare_places, (void *)names);
    return order;
}

int optgpu_find_name(const char *const *names, const int *order, int count, const char *name) {
    for (int low = 0, end = count; low < end;) {
        const int middle = low + (end - low) / 2, side = strcmp(name, names[order[middle]]);
        if (side == 0)
            return order[middle];
        if (side < 0)
            end = middle;
        else
            low = middle + 1;
    }
    return -1;
}
