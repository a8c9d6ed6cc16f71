/* What gram.h does, on tensor cores. A fragment of J serves as both factors, and the order of the rows does
 * not matter, so it goes from memory straight to the multiplication. The host also defines:
 *
 *   FRAGMENTS       across J
 *   FOLDS           if J is narrower than a fragment, how many sets of rows lie side by side in one
 *   ROW_MAJOR, IS_16_BIT
 *   ROWS_PER_LOAD   more than 1 if J is column-major, and aligned or of 16 bits
 *   SHIFTS_PACKS    whether it is then not aligned
 *   LOADS           that a thread has in flight for each of its columns
 *   RUN             of these that are neighbours in memory
 */
#include "gemm/kernel/entries.h"
#include "gemm/kernel/tensor_sums.h"

#define WIDTH (FRAGMENTS * FRAGMENT_LINES)
#define LOAD_ROWS (FRAGMENT_DEPTH * ROWS_PER_LOAD)
#define STEP_ROWS (FOLDS * LOADS * LOAD_ROWS)

/* A warp's load covers only part of a cache line of each column, so it asks for the rest as well. */
#define LOAD_WITH_LINE "ld.global.nc.L2::128B"

/* Cuts eight 16-bit rows from the aligned 24 bytes around them, which reach this many rows further each way. */
enum { SPARE_ROWS = SHIFTS_PACKS ? 4 : 0 };

INLINE void load_shifted_pack(row_pack *pack, const input_element *from) {
    const unsigned offset = (unsigned)(int64_t)from % 8;
    unsigned around[6];
    UNROLL
    for (int i = 0; i < 6; i += 2)
        asm(LOAD_WITH_LINE ".v2.b32 {%0, %1}, [%2];"
            : "=r"(around[i]), "=r"(around[i + 1])
            : "l"((const char *)from - offset + 4 * i));
    UNROLL
    for (int i = 0; i < 4; i++)
        pack->words[i] = __funnelshift_r(offset < 4 ? around[i] : around[i + 1],
                                         offset < 4 ? around[i + 1] : around[i + 2], 8 * offset);
}

INLINE void load_pack(row_pack *pack, const input_element *from) {
    unsigned *words = pack->words;
    if (SHIFTS_PACKS)
        load_shifted_pack(pack, from);
    else if (sizeof pack->rows == 16)
        asm(LOAD_WITH_LINE ".v4.b32 {%0, %1, %2, %3}, [%4];"
            : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
            : "l"(from));
    else if (sizeof pack->rows == 8)
        asm(LOAD_WITH_LINE ".v2.b32 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "l"(from));
    else if (sizeof pack->rows == 4)
        asm(LOAD_WITH_LINE ".b32 %0, [%1];" : "=r"(words[0]) : "l"(from));
    else
        asm(LOAD_WITH_LINE ".b16 %0, [%1];" : "=h"(pack->half_word) : "l"(from));
}

typedef struct {
    const input_element *columns[FRAGMENTS], *r;
    int64_t row_step, r_step;
} thread_source;

/* r follows the columns. */
INLINE const input_element *address_in(const thread_source *from, int64_t row, int column) {
    return column < FRAGMENTS ? from->columns[column] + row * from->row_step : from->r + row * from->r_step;
}

INLINE void add_step(const thread_source *from, int64_t first, running_sum *sums) {
    row_pack packs[LOADS][FRAGMENTS + 1];
    UNROLL
    for (int load = 0; load < LOADS; load++) {
        const int64_t row = first + load / RUN * (RUN * FOLDS * LOAD_ROWS) + load % RUN * ROWS_PER_LOAD;
        UNROLL
        for (int column = 0; column <= FRAGMENTS; column++)
            load_pack(&packs[load][column], address_in(from, row, column));
    }
    add_rows(packs, LOADS * ROWS_PER_LOAD, ROWS_PER_LOAD, sums);
}

/* A narrow J may have many rows left after its last step, so several are in flight here too. */
enum { LAST_LOADS = FRAGMENTS <= 2 ? 4 : 1 + IS_16_BIT, LAST_ROWS = FOLDS * FRAGMENT_DEPTH };

INLINE void add_last_rows(const thread_source *from, int64_t first, int64_t end, running_sum *sums) {
    row_pack packs[LAST_LOADS][FRAGMENTS + 1];
    UNROLL
    for (int load = 0; load < LAST_LOADS; load++) {
        const int64_t row = first + load * LAST_ROWS;
        UNROLL
        for (int column = 0; column <= FRAGMENTS; column++) {
            const input_element value = READ_ONLY_AT(address_in(from, least(row, end - 1), column));
            packs[load][column].rows[0] = row < end ? value : 0;
        }
    }
    add_rows(packs, LAST_LOADS, 1, sums);
}

/* Columns past the edge repeat the last one, and the first stands in for absent residuals. Those sums are
 * dropped. */
INLINE void add_stretch(const product_arguments *args, int64_t item, int64_t begin, int64_t end,
                        running_sum *sums) {
    thread_source from;
    UNROLL
    for (int i = 0; i < FRAGMENTS; i++)
        from.columns[i] =
            input_of(args->b, item) +
            least(i * FRAGMENT_LINES + fragment_line() % FOLD_LINES, args->n - 1) * args->b.column_step;
    from.r = extra_line(args) ? input_of(args->residuals, item) : input_of(args->b, item);
    from.row_step = ROW_MAJOR ? args->b.row_step : 1;
    from.r_step = extra_line(args) ? 1 : from.row_step;
    const int warp = thread_in_group() / SUBGROUP_SIZE;
    const int own_row = fragment_line() / FOLD_LINES * FRAGMENT_DEPTH + fragment_k();
    if (SPARE_ROWS > 0 && warp == 0)
        add_last_rows(&from, begin + own_row, least(begin + SPARE_ROWS, end), sums);
    begin += SPARE_ROWS;
    const int64_t whole_steps_end = begin + max(end - SPARE_ROWS - begin, (int64_t)0) / STEP_ROWS * STEP_ROWS;
    KEEP_ROLLED
    for (int64_t row = begin + warp * STEP_ROWS; row < whole_steps_end; row += WARPS * STEP_ROWS)
        add_step(&from, row + own_row * ROWS_PER_LOAD * RUN, sums);
    KEEP_ROLLED
    for (int64_t row = whole_steps_end + warp * LAST_LOADS * LAST_ROWS; row < end;
         row += WARPS * LAST_LOADS * LAST_ROWS)
        add_last_rows(&from, row + own_row, end, sums);
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY running_sum gathered[SUMS_PER_THREAD][SUBGROUP_SIZE];
    const unsigned item = (unsigned)group_index() / (unsigned)args.splits;
    const int64_t begin = (group_index() - item * args.splits) * args.k_per_split;
    running_sum sums[SUMS_PER_THREAD] = {0};
    add_stretch(&args, item, begin, least(begin + args.k_per_split, args.k), sums);
    gather_warps(sums, gathered);
    const int n = (int)args.n;
    for (int entry = thread_in_group(); entry < (WIDTH + 1) * (n + 1); entry += THREADS) {
        const int row = entry % (WIDTH + 1), column = entry / (WIDTH + 1);
        if (row <= column)
            store_gram_entry(&args, item, row, column, (sum)gathered_entry(gathered, row, column, n));
    }
}
