/* Packs the inputs of xmx.h into local memory. A word holds neighbouring values of k of one line, the first in
 * its low bits. A panel is PANEL_WORDS deep, and each fragment in it is one block, in the order of XMX's
 * registers. */
#ifndef OPTGPU_GEMM_KERNEL_XMX_PANELS_H
#define OPTGPU_GEMM_KERNEL_XMX_PANELS_H

#include "gemm/kernel/tile.h"

enum {
    PER_WORD = XMX_WORD_BYTES / sizeof(input_element),
    ELEMENT_BITS = 32 / PER_WORD,
    FRAGMENT_WORDS = 8,
    PANEL_WORDS = 2 * FRAGMENT_WORDS,
    PANEL_DEPTH = PANEL_WORDS * PER_WORD,
    RUN = XMX_RUN, /* words of one line if k is adjacent in memory, else one word of each of RUN lines */
    RUNS_EACH = TILE * PANEL_WORDS / RUN / THREADS
};

/* A lane holds a whole line of A, but a line of B is spread over the lanes. */
INLINE uint place_in_panel(bool is_a, uint line, uint word) {
    return is_a ? (line / SUBGROUP_SIZE * PANEL_WORDS + word) * SUBGROUP_SIZE + line % SUBGROUP_SIZE
                : (word / FRAGMENT_WORDS * TILE + line) * FRAGMENT_WORDS + word % FRAGMENT_WORDS;
}

INLINE uint4 fetch_along_k(GLOBAL const input_element *from) { return vload4(0, (GLOBAL const uint *)from); }

INLINE uint4 fetch_across_lines(GLOBAL const input_element *from, int64_t k_step) {
    uint4 words = 0;
    UNROLL
    for (int i = 0; i < PER_WORD; i++) {
        GLOBAL const uint *lines = (GLOBAL const uint *)(from + i * k_step);
        const uint4 elements =
            PER_WORD == 2 ? convert_uint4(as_ushort4(vload2(0, lines))) : convert_uint4(as_uchar4(*lines));
        words |= elements << i * ELEMENT_BITS;
    }
    return words;
}

/* Neighbouring threads fetch neighbouring addresses. */
INLINE uint run_line(bool along_k, uint run) { return along_k ? run / (PANEL_WORDS / RUN) : run * RUN % TILE; }
INLINE uint run_word(bool along_k, uint run) { return along_k ? run * RUN % PANEL_WORDS : run / (TILE / RUN); }

/* Lines past the edge repeat the last ones, since their sums are never stored. */
INLINE void pack_runs(const tile_input *input, int64_t k, bool along_k, bool is_a, LOCAL uint *panel) {
    uint4 runs[RUNS_EACH];
    UNROLL
    for (int i = 0; i < RUNS_EACH; i++) {
        const uint run = thread_in_group() + i * THREADS;
        const int line = min((int)run_line(along_k, run), input->lines - (along_k ? 1 : RUN));
        const int64_t at = k + run_word(along_k, run) * PER_WORD;
        runs[i] = along_k ? fetch_along_k(input->first + line * input->line_step + at)
                          : fetch_across_lines(input->first + line + at * input->k_step, input->k_step);
    }
    UNROLL
    for (int i = 0; i < RUNS_EACH * RUN; i++) {
        const uint run = thread_in_group() + i / RUN * THREADS, within = i % RUN;
        panel[place_in_panel(is_a, run_line(along_k, run) + (along_k ? 0 : within),
                             run_word(along_k, run) + (along_k ? within : 0))] = runs[i / RUN][within];
    }
}

INLINE void pack_elements(const tile_input *input, int64_t k, int64_t depth, bool is_a, LOCAL uint *panel) {
    KEEP_ROLLED
    for (uint at = thread_in_group(); at < TILE * PANEL_WORDS; at += THREADS) {
        const int line = input->k_step == 1 ? at / PANEL_WORDS : at % TILE;
        const int word = input->k_step == 1 ? at % PANEL_WORDS : at / TILE;
        const int64_t first = k + word * PER_WORD;
        GLOBAL const input_element *from = input->first + line * input->line_step + first * input->k_step;
        uint packed = 0;
        UNROLL
        for (int i = 0; i < PER_WORD; i++)
            if (line < input->lines && first + i < depth)
                packed |= (from[i * input->k_step] & ((1 << ELEMENT_BITS) - 1U)) << i * ELEMENT_BITS;
        panel[place_in_panel(is_a, line, word)] = packed;
    }
}

/* One of an input's two steps is 1. */
INLINE void pack_panel(const tile_input *input, int64_t k, int64_t depth, bool is_a, LOCAL uint *panel) {
    const bool along_k = input->k_step == 1;
    const ulong step_bytes = (along_k ? input->line_step : input->k_step) * sizeof(input_element);
    const bool has_whole_runs = ((ulong)input->first | step_bytes) % XMX_WORD_BYTES == 0 &&
                                k + PANEL_DEPTH <= depth && (along_k || input->lines % RUN == 0);
    if (!has_whole_runs)
        pack_elements(input, k, depth, is_a, panel);
    else if (along_k)
        pack_runs(input, k, true, is_a, panel);
    else
        pack_runs(input, k, false, is_a, panel);
}

#endif
