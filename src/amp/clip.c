/* Clipping: one sweep over every array for the norm, and then, if it is too large, one to scale them. */
#include "optgpu/amp.h"

#include "amp/checks.h"
#include "core/addressable.h"
#include "core/error.h"
#include "gpu/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sweep_array array;
    int64_t n;
    int64_t index; /* in the caller's lists, or -1 */
} clipped_array;

static optgpu_status refuse_overflow(int64_t index) {
    char name[40] = "x";
    if (index >= 0)
        snprintf(name, sizeof name, "arrays[%" PRId64 "]", index);
    return FAIL_AT(OPTGPU_INVALID_DATA, index, "%s holds an infinity or a NaN, so there is no norm to clip",
                   name);
}

static optgpu_status clip(optgpu_context *ctx, int64_t count, const clipped_array *list, double max_norm,
                          double *norm) {
    if (!(max_norm > 0))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "max_norm is %g, but must be positive", max_norm);
    TRY(optgpu_amp_check_result(ctx, "norm", norm));
    amp_findings found = {0};
    for (const clipped_array *item = list; item < list + count; item++) {
        const amp_sweep sweep = {item->n, item->array, {.type = sum_type(item->array.type)}, 1, FIND_NORM};
        TRY(optgpu_amp_sweep(ctx, &sweep, &found));
        if (found.overflow)
            return refuse_overflow(item->index);
    }
    const long double root = sqrtl(found.squares), factor = root > 0 ? (long double)max_norm / root : 1;
    for (const clipped_array *item = list; factor < 1 && item < list + count; item++) {
        const amp_sweep sweep = {item->n, item->array, item->array, factor, FIND_NOTHING};
        TRY(optgpu_amp_sweep(ctx, &sweep, &found));
    }
    TRY(optgpu_synchronize(ctx));
    return norm ? optgpu_copy(ctx, norm, &(double){(double)root}, sizeof *norm) : OPTGPU_OK;
}

optgpu_status optgpu_amp_clip_norm(optgpu_context *ctx, optgpu_type type, int64_t n, void *x, double max_norm,
                                   double *norm) {
    clipped_array only = {.n = n, .index = -1};
    TRY(optgpu_amp_check_array(ctx, (argument_names){"type", "n", "x"}, type, n, x, &only.array));
    return clip(ctx, 1, &only, max_norm, norm);
}

static int compare_addresses(const void *a, const void *b) {
    const uintptr_t first = (uintptr_t)((const clipped_array *)a)->array.base;
    const uintptr_t second = (uintptr_t)((const clipped_array *)b)->array.base;
    return (first > second) - (first < second);
}

/* An array that is listed twice would be scaled twice. Sorts the list. */
static optgpu_status refuse_overlaps(int64_t count, clipped_array *list) {
    qsort(list, (size_t)count, sizeof *list, compare_addresses);
    for (const clipped_array *item = list + 1; item < list + count; item++) {
        const int64_t later = larger(item->index, item[-1].index),
                      earlier = smaller(item->index, item[-1].index);
        if (overlap(&item->array, item->n, &item[-1].array, item[-1].n))
            return FAIL_AT(OPTGPU_INVALID_ARGUMENT, later, "arrays[%" PRId64 "] overlaps arrays[%" PRId64 "]",
                           later, earlier);
    }
    return OPTGPU_OK;
}

static optgpu_status fetch(optgpu_context *ctx, const char *name, void *to, const void *from, int64_t bytes) {
    TRY(optgpu_context_locate(ctx, name, from, &(bool){false}));
    return optgpu_copy(ctx, to, from, bytes);
}

/* `list` has room for two copies of itself, the second of which first holds the caller's lists. */
static optgpu_status read_lists(optgpu_context *ctx, int64_t count, const optgpu_type *types,
                                const int64_t *sizes, void *const *arrays, clipped_array *list) {
    int64_t *host_sizes = (int64_t *)(list + count);
    void **host_arrays = (void **)(host_sizes + count);
    optgpu_type *host_types = (optgpu_type *)(host_arrays + count);
    TRY(fetch(ctx, "sizes", host_sizes, sizes, count * (int64_t)sizeof *sizes));
    TRY(fetch(ctx, "arrays", host_arrays, arrays, count * (int64_t)sizeof *arrays));
    TRY(fetch(ctx, "types", host_types, types, count * (int64_t)sizeof *types));
    const argument_names names = {"its type", "its size", "its address"};
    for (int64_t i = 0; i < count; i++) {
        list[i] = (clipped_array){.n = host_sizes[i], .index = i};
        const optgpu_status status =
            optgpu_amp_check_array(ctx, names, host_types[i], host_sizes[i], host_arrays[i], &list[i].array);
        if (status != OPTGPU_OK)
            return FAIL_AT(status, i, "arrays[%" PRId64 "]: %s", i, optgpu_last_error());
    }
    return refuse_overlaps(count, memcpy(list + count, list, (size_t)count * sizeof *list));
}

optgpu_status optgpu_amp_clip_global_norm(optgpu_context *ctx, int64_t count, const optgpu_type *types,
                                          const int64_t *sizes, void *const *arrays, double max_norm,
                                          double *norm) {
    REQUIRE_POINTER(ctx);
    TRY(check_element_count("count", count, sizeof *sizes));
    if (count == 0)
        return optgpu_amp_clip_norm(ctx, OPTGPU_F32, 0, NULL, max_norm, norm);
    REQUIRE_POINTER(types);
    REQUIRE_POINTER(sizes);
    REQUIRE_POINTER(arrays);
    clipped_array *list = calloc((size_t)count, 2 * sizeof *list);
    if (!list)
        return FAIL_NO_MEMORY("the list of arrays");
    optgpu_status status = read_lists(ctx, count, types, sizes, arrays, list);
    if (status == OPTGPU_OK)
        status = clip(ctx, count, list, max_norm, norm);
    free(list);
    return status;
}
