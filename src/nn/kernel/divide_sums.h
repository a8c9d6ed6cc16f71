/* The end of attention by blocks: each query's sums over its total weight. */
#ifndef OPTGPU_NN_KERNEL_DIVIDE_SUMS_H
#define OPTGPU_NN_KERNEL_DIVIDE_SUMS_H

#include "nn/kernel/reals.h"

#include "nn/kernel/arguments.h"

/* An index is one element of `sums`, of which there are fewer than 2^31. */
typedef struct {
    int64_t count;
    int64_t sums, states, queries, head_size;
    int64_t out, format, position_step, item_step;
} divide_sums_arguments;

INLINE void divide_sums(const divide_sums_arguments *args, int64_t index) {
    const unsigned slot = (unsigned)index / (unsigned)args->head_size, item = slot / (unsigned)args->queries;
    const int64_t query = slot - item * args->queries, element = index - slot * args->head_size;
    const float total = PLAIN_POINTER(const running_softmax, args->states)[slot].total;
    store_real(args->out, args->format, item * args->item_step + query * args->position_step + element,
               PLAIN_POINTER(const float, args->sums)[index] / total);
}

DEFINE_EACH(divide_sums)

#endif
