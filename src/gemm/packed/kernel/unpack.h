/* Widens a block of a packed matrix to int8, with k along its columns and zeros after k's end. */
#ifndef OPTGPU_GEMM_PACKED_KERNEL_UNPACK_H
#define OPTGPU_GEMM_PACKED_KERNEL_UNPACK_H

#include "gemm/composed/kernel/each.h"

/* An index stands for this many values of k in one line, which is a row of op(A) or a column of op(B). */
enum { UNPACKED_RUN = 32 };

typedef struct {
    int64_t count;
    int64_t from, first, line_step, k_step; /* all but the address count elements */
    int64_t lines, depth;
    int64_t bits, is_bipolar;
    int64_t to;
} unpack_arguments;

typedef struct __attribute__((aligned(16))) {
    unsigned words[UNPACKED_RUN / 4];
} unpacked_run;

/* Both give four values, each in the low bits of its own byte. The first is for neighbours in memory. */
INLINE unsigned spread_values(int64_t from, int64_t bits, int word) {
    if (bits == 1)
        return (load_bits(from, 1, word / 2) >> word % 2 * 4 & 15U) * 0x00204081U & 0x01010101U;
    const unsigned bytes = load_bits(from, 1, 2 * word) | load_bits(from, 1, 2 * word + 1) << 16;
    return (bytes | bytes << 4) & 0x0f0f0f0fU;
}

INLINE unsigned gather_values(const unpack_arguments *args, int64_t first_bit, int word, int length) {
    unsigned values = 0;
    UNROLL_ON_GPU
    for (int i = 0; i < 4; i++) {
        const int64_t bit = first_bit + (4 * word + i) * args->k_step * args->bits;
        if (4 * word + i < length)
            values |= (load_bits(args->from, 1, bit >> 3) >> (bit & 7) & ((1U << args->bits) - 1)) << 8 * i;
    }
    return values;
}

/* No product carries into the next byte. */
INLINE unsigned signed_bytes(const unpack_arguments *args, unsigned values) {
    return args->bits == 4    ? values | (values & 0x08080808U) * 0x1eU
           : args->is_bipolar ? ~(values * 0xfeU)
                              : values;
}

/* Neighbouring indices read neighbouring elements. */
INLINE void unpack(const unpack_arguments *args, int64_t index) {
    const unsigned runs = (unsigned)(args->depth + UNPACKED_RUN - 1) / UNPACKED_RUN, at = (unsigned)index;
    const int64_t line = args->k_step == 1 ? at / runs : at % (unsigned)args->lines;
    const int64_t run = args->k_step == 1 ? at % runs : at / (unsigned)args->lines, k = run * UNPACKED_RUN;
    const int64_t first_bit = (args->first + line * args->line_step + k * args->k_step) * args->bits;
    const int length = (int)least(UNPACKED_RUN, args->depth - k);
    unpacked_run values;
    if (args->k_step == 1 && length == UNPACKED_RUN) {
        UNROLL_ON_GPU
        for (int word = 0; word < UNPACKED_RUN / 4; word++)
            values.words[word] =
                signed_bytes(args, spread_values(args->from + (first_bit >> 3), args->bits, word));
    } else {
        UNROLL_ON_GPU
        for (int word = 0; word < UNPACKED_RUN / 4; word++) {
            const int rest = length - 4 * word;
            const unsigned before_end = rest >= 4 ? ~0U : rest > 0 ? (1U << 8 * rest) - 1 : 0;
            values.words[word] = signed_bytes(args, gather_values(args, first_bit, word, length)) & before_end;
        }
    }
    PLAIN_POINTER(unpacked_run, args->to)[line * runs + run] = values;
}

DEFINE_EACH(unpack)

#endif
