/* Brings tiles to CUDA's tensor cores, from compute capability 8.0 on. */
#ifndef OPTGPU_GEMM_COMPOSED_KERNEL_FRAGMENTS_H
#define OPTGPU_GEMM_COMPOSED_KERNEL_FRAGMENTS_H

#include "gpu/elements.h"

/* A line of a tile in local memory is one chunk longer than its contents, so that eight lines meet all banks.
 */
enum { CHUNK_BYTES = 16 };

INLINE int lane(void) { return thread_in_group() % SUBGROUP_SIZE; }
INLINE int warp(void) { return thread_in_group() / SUBGROUP_SIZE; }

/* Of 16 x 8 sums, a thread has the entries (quad + 8 (i / 2), 2 lane_in_quad + i % 2) for i from 0 to 3. */
INLINE int quad(void) { return lane() / 4; }
INLINE int lane_in_quad(void) { return lane() % 4; }

INLINE unsigned local_address(const void *memory) { return (unsigned)__cvta_generic_to_shared(memory); }

/* Reads only `bytes` of the chunk, and fills the rest with zeros. */
INLINE void start_copy(unsigned to, int64_t from, int bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(bytes) : "memory");
}

/* Also a barrier. */
INLINE void finish_copies(void) {
    asm volatile("cp.async.wait_all;" ::: "memory");
    group_barrier();
}

/* Four blocks of 8 chunks, whose addresses the lanes give in order. A quad shares each chunk. */
#define DEFINE_BLOCK_LOAD(name, modifier) \
    INLINE void name(unsigned *words, unsigned address) { \
        asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3]) \
                     : "r"(address)); \
    }
DEFINE_BLOCK_LOAD(load_blocks, "")
DEFINE_BLOCK_LOAD(load_transposed_blocks, ".trans")

#endif
