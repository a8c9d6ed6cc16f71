/* Many small products of one shape. A group moves ITEMS whole items through local memory, so that device
 * memory is read and written in order. The host also defines:
 *
 *   M, N, K, A_TRANSPOSED, B_TRANSPOSED
 *   A_PACKED, B_PACKED, C_PACKED   whether all items of that operand form one array without gaps
 *   ROWS_EACH, COLUMNS_EACH        the entries that a thread computes
 *   LOCAL_SUMS                     room for the inputs, which the results then take over
 */
#include "gemm/kernel/head.h"

#define A_ROWS (A_TRANSPOSED ? K : M)
#define A_COLUMNS (A_TRANSPOSED ? M : K)
#define B_ROWS (B_TRANSPOSED ? N : K)
#define B_COLUMNS (B_TRANSPOSED ? K : N)
#define THREADS_DOWN DIVIDE_UP(M, ROWS_EACH)
#define THREADS_ACROSS DIVIDE_UP(N, COLUMNS_EACH)
#define TURNS(elements) DIVIDE_UP(ITEMS *(elements), THREADS)

/* Columns of odd length spread over the banks of local memory. */
#define PITCH(rows) ((rows) | 1)
#define B_START (ITEMS * PITCH(A_ROWS) * A_COLUMNS)

/* `at` counts the elements of the group's items, as they are stored. */
INLINE unsigned turn_element(int turn) { return (unsigned)(thread_in_group() + turn * THREADS); }
INLINE unsigned local_place(unsigned at, unsigned rows) { return at + at / rows * (PITCH(rows) - rows); }

INLINE int64_t element_address(matrix_view view, int64_t ld, bool packed, unsigned rows, unsigned columns,
                               unsigned at, int64_t bytes) {
    const int64_t first = group_index() * ITEMS;
    if (packed)
        return view.address + (first * (rows * columns) + at) * bytes;
    return item_address(view, first + at / (rows * columns), bytes) +
           (at % rows + at / rows % columns * ld) * bytes;
}

INLINE void fetch_items(matrix_view view, int64_t ld, bool packed, unsigned rows, unsigned columns,
                        unsigned items, sum *fetched) {
    UNROLL_ON_GPU
    for (int turn = 0; turn < (int)TURNS(rows * columns); turn++) {
        const unsigned at = turn_element(turn);
        fetched[turn] = at < items * rows * columns
                            ? load_input(PLAIN_POINTER(const input_element,
                                  element_address(view, ld, packed, rows, columns, at, sizeof(input_element))))
                            : 0;
    }
}

INLINE void share_items(const sum *fetched, unsigned rows, unsigned columns, LOCAL sum *shared) {
    UNROLL_ON_GPU
    for (int turn = 0; turn < (int)TURNS(rows * columns); turn++)
        if (turn_element(turn) < ITEMS * rows * columns)
            shared[local_place(turn_element(turn), rows)] = fetched[turn];
}

/* A thread's entries are interleaved with its neighbours'. Those past the edge repeat the last one. */
INLINE int own_item(void) { return thread_in_group() / (THREADS_DOWN * THREADS_ACROSS); }

INLINE int own_row(int entry) {
    const int row = thread_in_group() % THREADS_DOWN + entry % ROWS_EACH * THREADS_DOWN;
    return M % ROWS_EACH == 0 || row < M ? row : M - 1;
}

INLINE int own_column(int entry) {
    const int column = thread_in_group() / THREADS_DOWN % THREADS_ACROSS + entry / ROWS_EACH * THREADS_ACROSS;
    return N % COLUMNS_EACH == 0 || column < N ? column : N - 1;
}

INLINE void multiply_item(LOCAL const sum *a, LOCAL const sum *b, sum *totals) {
    UNROLL_ON_GPU
    for (int k = 0; k < K; k++) {
        UNROLL_ON_GPU
        for (int entry = 0; entry < ROWS_EACH * COLUMNS_EACH; entry++) {
            const int row = own_row(entry), column = own_column(entry);
            totals[entry] += a[A_TRANSPOSED ? k + row * PITCH(K) : row + k * PITCH(M)] *
                             b[B_TRANSPOSED ? column + k * PITCH(N) : k + column * PITCH(K)];
        }
    }
}

INLINE GLOBAL output_element *result_of_turn(const product_arguments *args, int turn) {
    return PLAIN_POINTER(output_element, element_address(args->c, args->c.column_step, C_PACKED, M, N,
                                                          turn_element(turn), sizeof(output_element)));
}

/* Old values are all read first, since a store would make each later load wait. */
INLINE void store_items(const product_arguments *args, unsigned items, LOCAL const sum *shared) {
    sum results[TURNS(M * N)];
    UNROLL_ON_GPU
    for (int turn = 0; turn < TURNS(M * N); turn++)
        if (turn_element(turn) < items * M * N)
            results[turn] = blend(args->alpha.value, shared[local_place(turn_element(turn), M)],
                                  args->beta.value, result_of_turn(args, turn));
    UNROLL_ON_GPU
    for (int turn = 0; turn < TURNS(M * N); turn++)
        if (turn_element(turn) < items * M * N)
            *result_of_turn(args, turn) = NARROW(OUTPUT)(results[turn]);
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY sum shared[LOCAL_SUMS];
    const unsigned items = (unsigned)least(ITEMS, args.count - group_index() * ITEMS);
    sum a[TURNS(M * K)], b[TURNS(K * N)], totals[ROWS_EACH * COLUMNS_EACH] = {0};
    fetch_items(args.a, A_TRANSPOSED ? args.a.row_step : args.a.column_step, A_PACKED, A_ROWS, A_COLUMNS, items,
                a);
    fetch_items(args.b, B_TRANSPOSED ? args.b.row_step : args.b.column_step, B_PACKED, B_ROWS, B_COLUMNS, items,
                b);
    share_items(a, A_ROWS, A_COLUMNS, shared);
    share_items(b, B_ROWS, B_COLUMNS, shared + B_START);
    group_barrier();
    if (own_item() < ITEMS)
        multiply_item(shared + own_item() * PITCH(A_ROWS) * A_COLUMNS,
                      shared + B_START + own_item() * PITCH(B_ROWS) * B_COLUMNS, totals);
    group_barrier();
    if (own_item() < ITEMS) {
        UNROLL_ON_GPU
        for (int entry = 0; entry < ROWS_EACH * COLUMNS_EACH; entry++)
            shared[(own_item() * N + own_column(entry)) * PITCH(M) + own_row(entry)] = totals[entry];
    }
    group_barrier();
    store_items(&args, items, shared);
}
