/* A tile of fp64 or fp32 on fp64 tensor cores. It moves and multiplies nothing outside the tile, so it suits
 * small tiles of uneven sizes. Panels, PANEL deep, are copied to local memory as they are stored, all at once.
 * The four warps take the fragments in a chequered pattern, which shares out any size evenly. */
#include "gemm/kernel/tensor.h"
#include "gemm/kernel/tile.h"

enum { WARPS = THREADS / SUBGROUP_SIZE, PAIR_LINES = 2 * FRAGMENT_LINES };
enum { PAIRS_DOWN = TILE / PAIR_LINES / 2, FRAGMENTS_ACROSS = TILE / FRAGMENT_LINES / 2 };

/* With these pitches the threads that read a fragment meet different banks. */
enum { PITCH_ALONG_K = PANEL + FRAGMENT_DEPTH, PITCH_ALONG_LINES = TILE + 32 / sizeof(input_element) };
enum {
    PANEL_ROOM =
        TILE * PITCH_ALONG_K > PANEL *PITCH_ALONG_LINES ? TILE *PITCH_ALONG_K : PANEL *PITCH_ALONG_LINES
};

typedef double warp_sums[FRAGMENTS_ACROSS][2 * PAIRS_DOWN][2];

INLINE int warp_index(void) { return thread_in_group() / SUBGROUP_SIZE; }

/* The first row or column of a warp's fragment. */
INLINE int row_of(int i) { return (i / 2 * 2 + warp_index() % 2) * PAIR_LINES + i % 2 * FRAGMENT_LINES; }
INLINE int column_of(int j) { return (2 * j + warp_index() / 2) * FRAGMENT_LINES; }

INLINE void start_copy(unsigned to, const input_element *from) {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(sizeof *from)
                 : "memory");
}

INLINE void start_panel(const tile_input *input, bool along_k, int64_t k, int depth, input_element *panel) {
    const int runs = along_k ? input->lines : depth, length = along_k ? depth : input->lines;
    const int pitch_bytes = (along_k ? PITCH_ALONG_K : PITCH_ALONG_LINES) * sizeof(input_element);
    const int64_t step = along_k ? input->line_step : input->k_step;
    const int lane = thread_in_group() % SUBGROUP_SIZE;
    const input_element *from = input->first + k * input->k_step + warp_index() * step + lane;
    unsigned to = (unsigned)__cvta_generic_to_shared(panel + lane) + warp_index() * pitch_bytes;
    for (int run = warp_index(); run < runs; run += WARPS, from += WARPS * step, to += WARPS * pitch_bytes) {
        UNROLL
        for (int at = 0; at < (along_k ? PANEL : TILE); at += SUBGROUP_SIZE)
            if (lane + at < length)
                start_copy(to + at * sizeof(input_element), from + at);
    }
}

/* Lines past the edge hold anything, and their sums are dropped. */
INLINE double fragment_at(const input_element *panel, bool along_k, int first_line, int k, int depth) {
    const int line = first_line + fragment_line();
    return k < depth ? panel[along_k ? line * PITCH_ALONG_K + k : k * PITCH_ALONG_LINES + line] : 0;
}

INLINE void multiply_panels(const tile *t, const input_element *a_panel, const input_element *b_panel,
                            int depth, warp_sums sums) {
    KEEP_ROLLED
    for (int first = 0; first < depth && row_of(0) < t->a.lines; first += FRAGMENT_DEPTH) {
        const int k = first + fragment_k();
        double a[2 * PAIRS_DOWN];
        UNROLL
        for (int i = 0; i < 2 * PAIRS_DOWN; i++)
            a[i] = fragment_at(a_panel, A_TRANSPOSED, row_of(i), k, row_of(i) < t->a.lines ? depth : 0);
        UNROLL
        for (int j = 0; j < FRAGMENTS_ACROSS && column_of(j) < t->b.lines; j++) {
            const double b = fragment_at(b_panel, !B_TRANSPOSED, column_of(j), k, depth);
            UNROLL
            for (int i = 0; i < 2 * PAIRS_DOWN && row_of(i) < t->a.lines; i += 2)
                multiply_fragments(sums[j][i], sums[j][i + 1], a[i], a[i + 1], b);
        }
    }
}

/* Old values are read in a first pass, since a store would make each later load wait. */
INLINE void store_sums(const tile *t, warp_sums sums) {
    UNROLL
    for (int j = 0; j < FRAGMENTS_ACROSS && column_of(j) < t->b.lines; j++) {
        const int column = column_of(j) + fragment_column(0);
        output_element *first = t->c + column * t->ldc + fragment_line();
        sum results[4 * PAIRS_DOWN];
        UNROLL
        for (int turn = 0; turn < 8 * PAIRS_DOWN; turn++) {
            const int entry = turn % (4 * PAIRS_DOWN), i = entry / 2, which = entry % 2;
            output_element *to = first + which * t->ldc + row_of(i);
            const bool inside = row_of(i) + fragment_line() < t->a.lines && column + which < t->b.lines;
            if (turn == entry)
                results[entry] = blend(t->alpha, (sum)sums[j][i][which], inside ? t->beta : 0, to);
            else if (inside)
                *to = results[entry];
        }
    }
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY input_element a_panel[PANEL_ROOM], b_panel[PANEL_ROOM];
    const tile t = LISTED ? tile_from_list(&args, group_index()) : tile_from_grid(&args, group_index());
    warp_sums sums = {0};
    KEEP_ROLLED
    for (int k = 0; k < (int)t.depth; k += PANEL) {
        const int depth = min((int)t.depth - k, PANEL);
        if (k > 0)
            group_barrier();
        start_panel(&t.a, A_TRANSPOSED, k, depth, a_panel);
        start_panel(&t.b, !B_TRANSPOSED, k, depth, b_panel);
        asm volatile("cp.async.wait_all;" ::: "memory");
        group_barrier();
        multiply_panels(&t, a_panel, b_panel, depth, sums);
    }
    store_sums(&t, sums);
}
