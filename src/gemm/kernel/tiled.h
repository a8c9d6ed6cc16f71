/* The portable product of any shape. THREAD_SIDE x THREAD_SIDE threads compute a tile from panels in local
 * memory, PANEL deep, while the next panels are on their way. */
#include "gemm/kernel/tile.h"

#define EACH (TILE / THREAD_SIDE)
#define FETCHES (TILE * PANEL / THREADS)
#define PITCH (TILE + 1)

/* Neighbouring threads fetch neighbouring addresses. */
INLINE int fetched_line(const tile_input *input, int at) { return input->k_step == 1 ? at / PANEL : at % TILE; }
INLINE int fetched_k(const tile_input *input, int at) { return input->k_step == 1 ? at % PANEL : at / TILE; }

INLINE void fetch_panel(const tile_input *input, int64_t k, int64_t depth, sum *fetched) {
    UNROLL_ON_GPU
    for (int i = 0; i < FETCHES; i++) {
        const int at = thread_in_group() + i * THREADS;
        fetched[i] = load_or_zero(input, fetched_line(input, at), k + fetched_k(input, at), depth);
    }
}

INLINE void share_panel(const tile_input *input, const sum *fetched, LOCAL sum *panel) {
    UNROLL_ON_GPU
    for (int i = 0; i < FETCHES; i++) {
        const int at = thread_in_group() + i * THREADS;
        panel[fetched_k(input, at) * PITCH + fetched_line(input, at)] = fetched[i];
    }
}

INLINE void multiply_panels(LOCAL const sum *a, LOCAL const sum *b, sum *totals) {
    UNROLL_ON_GPU
    for (int k = 0; k < PANEL; k++) {
        UNROLL_ON_GPU
        for (int i = 0; i < EACH * EACH; i++)
            totals[i] += a[k * PITCH + i % EACH * THREAD_SIDE] * b[k * PITCH + i / EACH * THREAD_SIDE];
    }
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY sum a_panel[PANEL * PITCH];
    LOCAL_ARRAY sum b_panel[PANEL * PITCH];
    const tile t = find_tile(&args);
    const int row = thread_in_group() % THREAD_SIDE, column = thread_in_group() / THREAD_SIDE;
    sum totals[EACH * EACH] = {0}, a_fetched[FETCHES], b_fetched[FETCHES];
    fetch_panel(&t.a, 0, t.depth, a_fetched);
    fetch_panel(&t.b, 0, t.depth, b_fetched);
    for (int64_t k = 0; k < t.depth; k += PANEL) {
        share_panel(&t.a, a_fetched, a_panel);
        share_panel(&t.b, b_fetched, b_panel);
        group_barrier();
        fetch_panel(&t.a, k + PANEL, t.depth, a_fetched);
        fetch_panel(&t.b, k + PANEL, t.depth, b_fetched);
        multiply_panels(a_panel + row, b_panel + column, totals);
        group_barrier();
    }
    UNROLL_ON_GPU
    for (int i = 0; i < EACH * EACH; i++)
        store_in_tile(&t, row + i % EACH * THREAD_SIDE, column + i / EACH * THREAD_SIDE, totals[i]);
}
