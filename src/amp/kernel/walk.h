/* A thread's share of an array. In each tile it has DEPTH packs, which it loads before it uses any. */
#ifndef OPTGPU_AMP_KERNEL_WALK_H
#define OPTGPU_AMP_KERNEL_WALK_H

#include "gpu/elements.h"

#include "amp/kernel/arguments.h"
#include "amp/kernel/numbers.h"

/* Its other packs follow AMP_THREADS apart. */
INLINE int64_t first_pack(int64_t tile) { return tile * (DEPTH * AMP_THREADS) + thread_in_group(); }

INLINE int64_t first_edge(void) { return group_index() * AMP_THREADS + thread_in_group(); }

INLINE int64_t element_of_edge(const amp_arguments *arguments, int64_t edge) {
    return edge < arguments->head ? edge : edge + arguments->tiled;
}

#endif
