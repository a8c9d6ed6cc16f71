/* Products of fp16, bf16 or int8 on Intel's XMX units, in OpenCL C with
 * cl_intel_subgroup_matrix_multiply_accumulate. Its instruction gives a lane 8 sums of one column, so it is
 * asked for C' = B'A', and neighbouring lanes store neighbouring rows of C.
 *
 * A subgroup's DOWN x ACROSS fragments of sums fill half of its registers. That leaves none to fetch ahead
 * into; the other groups of an Xe-core compute meanwhile. */
#include "gemm/kernel/xmx_panels.h"

enum { FRAGMENT_COLUMNS = 8, DOWN = 2, ACROSS = 4, SUBGROUPS_DOWN = TILE / (DOWN * SUBGROUP_SIZE) };

#define MULTIPLY_f16 intel_sub_group_f16_f16_matrix_mad_k16
#define MULTIPLY_bf16 intel_sub_group_bf16_bf16_matrix_mad_k16
#define MULTIPLY_i8 intel_sub_group_i8_i8_matrix_mad_k32
#define MULTIPLY JOIN(MULTIPLY_, INPUT)

typedef sum sum_fragment __attribute__((ext_vector_type(FRAGMENT_COLUMNS)));

/* Older versions of ocloc declare none of these. */
uint8 __attribute__((overloadable)) intel_sub_group_block_read8(LOCAL const uint *from);
ushort8 __attribute__((overloadable)) intel_sub_group_block_read_us8(LOCAL const ushort *from);

#if SUBGROUP_SIZE == 8
typedef int8 b_fragment;
#define READ_B_FRAGMENT(from) as_int8(intel_sub_group_block_read8(from))
#else
typedef short8 b_fragment;
#define READ_B_FRAGMENT(from) as_short8(intel_sub_group_block_read_us8((LOCAL const ushort *)(from)))
#endif

sum_fragment __attribute__((overloadable)) MULTIPLY(b_fragment b, int8 a, sum_fragment sums);

INLINE void multiply_panels(LOCAL const uint *a_panel, LOCAL const uint *b_panel, uint row, uint column,
                            sum_fragment *totals) {
    KEEP_ROLLED
    for (uint word = 0; word < PANEL_WORDS; word += FRAGMENT_WORDS) {
        int8 a[DOWN];
        UNROLL
        for (int i = 0; i < DOWN; i++)
            a[i] = as_int8(
                intel_sub_group_block_read8(a_panel + place_in_panel(true, row + i * SUBGROUP_SIZE, word)));
        UNROLL
        for (int j = 0; j < ACROSS; j++) {
            const b_fragment b =
                READ_B_FRAGMENT(b_panel + place_in_panel(false, column + j * FRAGMENT_COLUMNS, word));
            UNROLL
            for (int i = 0; i < DOWN; i++)
                totals[j * DOWN + i] = MULTIPLY(b, a[i], totals[j * DOWN + i]);
        }
    }
}

INLINE void store_fragment(const tile *t, uint row, uint column, sum_fragment totals) {
    UNROLL
    for (int j = 0; j < FRAGMENT_COLUMNS; j++)
        store_in_tile(t, row, column + j, totals[j]);
}

INLINE void store_down(const tile *t, uint row, uint column, const sum_fragment *totals, int across) {
    store_fragment(t, row, column + across * FRAGMENT_COLUMNS, totals[across * DOWN]);
    store_fragment(t, row + SUBGROUP_SIZE, column + across * FRAGMENT_COLUMNS, totals[across * DOWN + 1]);
}

/* Intel's compiler refuses to unroll a loop this long, and would then keep the sums in memory throughout. */
INLINE void store_totals(const tile *t, uint row, uint column, const sum_fragment *totals) {
    _Static_assert(DOWN == 2 && ACROSS == 4, "each fragment is stored by name");
    store_down(t, row, column, totals, 0);
    store_down(t, row, column, totals, 1);
    store_down(t, row, column, totals, 2);
    store_down(t, row, column, totals, 3);
}

KERNEL(THREADS) void multiply(product_arguments args) {
    LOCAL_ARRAY uint a_panel[TILE * PANEL_WORDS] __attribute__((aligned(64)));
    LOCAL_ARRAY uint b_panel[TILE * PANEL_WORDS] __attribute__((aligned(64)));
    const tile t = find_tile(&args);
    const uint row = get_sub_group_id() % SUBGROUPS_DOWN * DOWN * SUBGROUP_SIZE;
    const uint column = get_sub_group_id() / SUBGROUPS_DOWN * ACROSS * FRAGMENT_COLUMNS;
    sum_fragment totals[DOWN * ACROSS] = {0};
    for (int64_t k = 0; k < t.depth; k += PANEL_DEPTH) {
        pack_panel(&t.a, k, t.depth, true, a_panel);
        pack_panel(&t.b, k, t.depth, false, b_panel);
        group_barrier();
        multiply_panels(a_panel, b_panel, row, column, totals);
        group_barrier();
    }
    store_totals(&t, row + get_sub_group_local_id(), column, totals);
}
