/* Many small products of one shape. A group moves ITEMS whole items through local memory, so that device
 * memory is read and written in order. The host also defines:
 *
 *   M, N, K, A_TRANSPOSED, B_TRANSPOSED
 *   PACK                        the sums in 16 bytes
 *   A_FORM, B_FORM, C_FORM      how that operand lies in memory
 *   A_PITCH, B_PITCH, C_PITCH   the room for one of its columns in local memory
 *   ROWS_EACH, COLUMNS_EACH     the entries that a thread computes
 *   LOCAL_SUMS                  room for the inputs, which the results then take over
 */
#include "gemm/kernel/head.h"

#define A_ROWS (A_TRANSPOSED ? K : M)
#define A_COLUMNS (A_TRANSPOSED ? M : K)
#define B_ROWS (B_TRANSPOSED ? N : K)
#define B_COLUMNS (B_TRANSPOSED ? K : N)
#define B_START (DIVIDE_UP(ITEMS * A_PITCH * A_COLUMNS, PACK) * PACK)
#define THREADS_DOWN DIVIDE_UP(M, ROWS_EACH)
#define THREADS_ACROSS DIVIDE_UP(N, COLUMNS_EACH)
#define MOST_EACH(elements) (DIVIDE_UP(ITEMS * (elements), THREADS * PACK) * PACK)

#define DEFINE_PACK(name, type) \
    typedef struct __attribute__((aligned(PACK * sizeof(type)))) { \
        type elements[PACK]; \
    } name
DEFINE_PACK(input_pack, input_element);
DEFINE_PACK(sum_pack, sum);
DEFINE_PACK(output_pack, output_element);

/* An operand's part of the group's items. All but the first three members are known to the compiler. */
typedef struct {
    matrix_view view;
    int64_t ld;
    unsigned elements;
    unsigned rows, columns, pitch, bytes;
    int form;
} slab;

INLINE slab slab_of(const product_arguments *args, matrix_view view, bool transposed, unsigned rows,
                    unsigned columns, unsigned pitch, unsigned bytes, int form) {
    const unsigned items = (unsigned)least(ITEMS, args->count - group_index() * ITEMS);
    const slab made = {view,
                       transposed ? view.row_step : view.column_step,
                       items * rows * columns,
                       rows,
                       columns,
                       pitch,
                       bytes,
                       form};
    return made;
}

/* A thread moves one element or one pack each turn. Elements are counted as they are stored. */
INLINE unsigned width_of(const slab *s) { return s->form == FORM_ALIGNED ? PACK : 1; }
INLINE unsigned turns_of(const slab *s) {
    return DIVIDE_UP(ITEMS * s->rows * s->columns, THREADS * width_of(s));
}
INLINE unsigned turn_element(const slab *s, unsigned turn) {
    return ((unsigned)thread_in_group() + turn * THREADS) * width_of(s);
}
INLINE bool is_inside(const slab *s, unsigned turn) {
    return turn_element(s, turn) + width_of(s) <= s->elements;
}

/* What does not fill a pack is moved by the first threads. */
INLINE bool has_leftover(const slab *s) {
    return s->rows * s->columns % width_of(s) != 0 && (unsigned)thread_in_group() < s->elements % width_of(s);
}
INLINE unsigned leftover(const slab *s) { return s->elements - 1 - (unsigned)thread_in_group(); }

INLINE unsigned local_place(const slab *s, unsigned at) { return at + at / s->rows * (s->pitch - s->rows); }

INLINE int64_t address_of(const slab *s, unsigned at) {
    const int64_t first = group_index() * ITEMS;
    const unsigned size = s->rows * s->columns;
    if (s->form >= FORM_PACKED)
        return s->view.address + first * size * s->bytes + at * s->bytes;
    const int64_t item = s->form == FORM_TABLE
                             ? READ_ONLY_AT(PLAIN_POINTER(const int64_t, s->view.address) + first + at / size)
                             : s->view.address + (first + at / size) * s->view.item_step * s->bytes;
    return item + (at % s->rows + at / s->rows % s->columns * s->ld) * s->bytes;
}

/* A thread with nothing to fetch reads the start again, because under a condition each load would be waited
 * for. */
INLINE void fetch_slab(const slab *s, input_element *fetched) {
    UNROLL_ON_GPU
    for (unsigned turn = 0; turn < turns_of(s); turn++) {
        const int64_t address = s->form == FORM_ALIGNED && !is_inside(s, turn)
                                    ? s->view.address
                                    : address_of(s, is_inside(s, turn) ? turn_element(s, turn) : 0);
        if (s->form == FORM_ALIGNED) {
            const input_pack pack = *PLAIN_POINTER(const input_pack, address);
            UNROLL
            for (int i = 0; i < PACK; i++)
                fetched[turn * PACK + i] = pack.elements[i];
        } else {
            fetched[turn] = READ_ONLY_AT(PLAIN_POINTER(const input_element, address));
        }
    }
}

INLINE void share_slab(const slab *s, const input_element *fetched, LOCAL sum *shared) {
    UNROLL_ON_GPU
    for (unsigned turn = 0; turn < turns_of(s); turn++) {
        LOCAL sum *to = shared + local_place(s, turn_element(s, turn));
        sum_pack pack;
        UNROLL
        for (unsigned i = 0; i < width_of(s); i++)
            pack.elements[i] = WIDEN(INPUT)(fetched[turn * width_of(s) + i]);
        if (is_inside(s, turn) && s->form == FORM_ALIGNED)
            *(LOCAL sum_pack *)to = pack;
        else if (is_inside(s, turn))
            *to = pack.elements[0];
    }
    if (has_leftover(s))
        shared[leftover(s)] = load_input(PLAIN_POINTER(const input_element, address_of(s, leftover(s))));
}

/* A thread takes neighbouring lines if they are neighbours in memory, so that one load serves them all; else
 * they are interleaved with other threads' lines. Lines past the edge are computed and dropped. */
INLINE int own_item(void) { return thread_in_group() / (THREADS_DOWN * THREADS_ACROSS); }

INLINE int own_row(int entry) {
    const int thread = thread_in_group() % THREADS_DOWN, i = entry % ROWS_EACH;
    return A_TRANSPOSED ? thread + i * THREADS_DOWN : thread * ROWS_EACH + i;
}

INLINE int own_column(int entry) {
    const int thread = thread_in_group() / THREADS_DOWN % THREADS_ACROSS, j = entry / ROWS_EACH;
    return B_TRANSPOSED ? thread * COLUMNS_EACH + j : thread + j * THREADS_ACROSS;
}

INLINE void multiply_item(LOCAL const sum *a, LOCAL const sum *b, sum *totals) {
    UNROLL_ON_GPU
    for (int k = 0; k < K; k++) {
        UNROLL_ON_GPU
        for (int entry = 0; entry < ROWS_EACH * COLUMNS_EACH; entry++) {
            const int row = own_row(entry), column = own_column(entry);
            totals[entry] += a[A_TRANSPOSED ? k + row * A_PITCH : row + k * A_PITCH] *
                             b[B_TRANSPOSED ? column + k * B_PITCH : k + column * B_PITCH];
        }
    }
}

INLINE void share_totals(const sum *totals, sum alpha, LOCAL sum *c) {
    UNROLL_ON_GPU
    for (int entry = 0; entry < ROWS_EACH * COLUMNS_EACH; entry++)
        if ((M % ROWS_EACH == 0 || own_row(entry) < M) && (N % COLUMNS_EACH == 0 || own_column(entry) < N))
            c[own_column(entry) * C_PITCH + own_row(entry)] = alpha * totals[entry];
}

/* Old values are all read first, since a store would make each later load wait. */
INLINE void store_slab(const slab *s, sum beta, bool reads_old, LOCAL const sum *shared) {
    output_pack old[MOST_EACH(M * N)];
    UNROLL_ON_GPU
    for (unsigned turn = 0; reads_old && turn < turns_of(s); turn++) {
        if (is_inside(s, turn) && s->form == FORM_ALIGNED)
            old[turn] = *PLAIN_POINTER(const output_pack, address_of(s, turn_element(s, turn)));
        else if (is_inside(s, turn))
            old[turn].elements[0] = *PLAIN_POINTER(const output_element, address_of(s, turn_element(s, turn)));
    }
    UNROLL_ON_GPU
    for (unsigned turn = 0; turn < turns_of(s); turn++) {
        if (!is_inside(s, turn))
            continue;
        LOCAL const sum *from = shared + local_place(s, turn_element(s, turn));
        const int64_t address = address_of(s, turn_element(s, turn));
        sum_pack totals;
        output_pack results;
        if (s->form == FORM_ALIGNED)
            totals = *(LOCAL const sum_pack *)from;
        else
            totals.elements[0] = *from;
        UNROLL
        for (unsigned i = 0; i < width_of(s); i++)
            results.elements[i] =
                NARROW(OUTPUT)(reads_old ? totals.elements[i] + beta * WIDEN(OUTPUT)(old[turn].elements[i])
                                         : totals.elements[i]);
        if (s->form == FORM_ALIGNED)
            *PLAIN_POINTER(output_pack, address) = results;
        else
            *PLAIN_POINTER(output_element, address) = results.elements[0];
    }
    if (has_leftover(s))
        store_blend(1, shared[leftover(s)], beta, PLAIN_POINTER(output_element, address_of(s, leftover(s))));
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY sum shared[LOCAL_SUMS] __attribute__((aligned(16)));
    const slab a =
        slab_of(&args, args.a, A_TRANSPOSED, A_ROWS, A_COLUMNS, A_PITCH, sizeof(input_element), A_FORM);
    const slab b =
        slab_of(&args, args.b, B_TRANSPOSED, B_ROWS, B_COLUMNS, B_PITCH, sizeof(input_element), B_FORM);
    const slab c = slab_of(&args, args.c, false, M, N, C_PITCH, sizeof(output_element), C_FORM);
    input_element a_fetched[MOST_EACH(M * K)], b_fetched[MOST_EACH(K * N)];
    sum totals[ROWS_EACH * COLUMNS_EACH] = {0};
    fetch_slab(&a, a_fetched);
    fetch_slab(&b, b_fetched);
    share_slab(&a, a_fetched, shared);
    share_slab(&b, b_fetched, shared + B_START);
    group_barrier();
    if (own_item() < ITEMS)
        multiply_item(shared + own_item() * A_PITCH * A_COLUMNS,
                      shared + B_START + own_item() * B_PITCH * B_COLUMNS, totals);
    group_barrier();
    if (own_item() < ITEMS)
        share_totals(totals, args.alpha.value, shared + own_item() * N * C_PITCH);
    group_barrier();
    if (args.beta.value == 0)
        store_slab(&c, 0, false, shared);
    else
        store_slab(&c, args.beta.value, true, shared);
}
