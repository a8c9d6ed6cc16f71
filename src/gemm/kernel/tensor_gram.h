/* What gram.h does, on fp64 tensor cores and for any input type. A fragment of J serves as both factors, and
 * the order of the rows does not matter, so it goes from memory straight to the multiplication. The host also
 * defines:
 *
 *   FRAGMENTS       across J
 *   FOLDS           if J is narrower than a fragment, how many sets of rows lie side by side in one
 *   ROW_MAJOR
 *   ROWS_PER_LOAD   more than 1 if J is column-major and everything is aligned for it
 *   LOADS           that a thread has in flight for each of its columns
 *   RUN             of these that are neighbours in memory
 */
#include "gemm/kernel/entries.h"
#include "gemm/kernel/tensor.h"

#define WARPS (THREADS / SUBGROUP_SIZE)
#define WIDTH (FRAGMENTS * FRAGMENT_LINES)
#define LOAD_ROWS (FRAGMENT_DEPTH * ROWS_PER_LOAD)
#define FOLD_LINES (FRAGMENT_LINES / FOLDS)
#define STEP_ROWS (FOLDS * LOADS * LOAD_ROWS)
#define SUMS_PER_THREAD (FRAGMENTS * (FRAGMENTS + 2) + 1)

typedef union {
    input_element rows[ROWS_PER_LOAD];
    unsigned short half_word;
    unsigned words[4];
} row_pack;

/* A warp's load covers only part of a cache line of each column, so it asks for the rest as well. */
#define LOAD_WITH_LINE "ld.global.nc.L2::128B"

INLINE void load_pack(row_pack *pack, const input_element *from) {
    unsigned *words = pack->words;
    if (sizeof pack->rows == 16)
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

/* The fragments of the upper triangle, down its columns, then the gradient and the cost. */
INLINE int square_at(int row, int column) { return 2 * (column * (column + 1) / 2 + row); }
#define GRADIENT_AT (FRAGMENTS * (FRAGMENTS + 1))
#define COST_AT (GRADIENT_AT + FRAGMENTS)

INLINE void add_rows(const double *j, double r, double *sums) {
    UNROLL
    for (int column = 0; column < FRAGMENTS; column++) {
        UNROLL
        for (int row = 0; row < column; row += 2)
            multiply_fragments(sums + square_at(row, column), sums + square_at(row + 1, column), j[row],
                               j[row + 1], j[column]);
        if (column % 2 == 0)
            multiply_fragment(sums + square_at(column, column), j[column], j[column]);
        sums[GRADIENT_AT + column] += j[column] * r;
    }
    sums[COST_AT] += r * r;
}

typedef struct {
    const input_element *columns[FRAGMENTS], *r;
    int64_t row_step, r_step;
} thread_source;

INLINE void add_step(const thread_source *from, int64_t first, double *sums) {
    row_pack j[LOADS][FRAGMENTS], r[LOADS];
    UNROLL
    for (int load = 0; load < LOADS; load++) {
        const int64_t row = first + load / RUN * (RUN * FOLDS * LOAD_ROWS) + load % RUN * ROWS_PER_LOAD;
        UNROLL
        for (int column = 0; column < FRAGMENTS; column++)
            load_pack(&j[load][column], from->columns[column] + row * from->row_step);
        load_pack(&r[load], from->r + row * from->r_step);
    }

    UNROLL
    for (int i = 0; i < LOADS * ROWS_PER_LOAD; i++) {
        double wide[FRAGMENTS];
        UNROLL
        for (int column = 0; column < FRAGMENTS; column++)
            wide[column] = WIDEN(INPUT)(j[i / ROWS_PER_LOAD][column].rows[i % ROWS_PER_LOAD]);
        add_rows(wide, WIDEN(INPUT)(r[i / ROWS_PER_LOAD].rows[i % ROWS_PER_LOAD]), sums);
    }
}

/* A narrow J may have many rows left after its last step, so several are in flight here too. */
enum { LAST_LOADS = FRAGMENTS <= 2 ? 4 : 1, LAST_ROWS = FOLDS * FRAGMENT_DEPTH };

INLINE void add_last_rows(const thread_source *from, int64_t first, int64_t end, double *sums) {
    double wide[LAST_LOADS][FRAGMENTS + 1];
    UNROLL
    for (int load = 0; load < LAST_LOADS; load++) {
        const int64_t row = least(first + load * LAST_ROWS, end - 1);
        UNROLL
        for (int column = 0; column <= FRAGMENTS; column++) {
            const double value = load_input(column < FRAGMENTS ? from->columns[column] + row * from->row_step
                                                               : from->r + row * from->r_step);
            wide[load][column] = first + load * LAST_ROWS < end ? value : 0;
        }
    }
    UNROLL
    for (int load = 0; load < LAST_LOADS; load++)
        add_rows(wide[load], wide[load][FRAGMENTS], sums);
}

/* Columns past the edge repeat the last one, and the first stands in for absent residuals. Those sums are
 * dropped. */
INLINE void add_stretch(const product_arguments *args, int64_t item, int64_t begin, int64_t end, double *sums) {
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
    const int64_t whole_steps_end = end - (end - begin) % STEP_ROWS;
    KEEP_ROLLED
    for (int64_t row = begin + warp * STEP_ROWS; row < whole_steps_end; row += WARPS * STEP_ROWS)
        add_step(&from, row + own_row * ROWS_PER_LOAD * RUN, sums);
    KEEP_ROLLED
    for (int64_t row = whole_steps_end + warp * LAST_LOADS * LAST_ROWS; row < end;
         row += WARPS * LAST_LOADS * LAST_ROWS)
        add_last_rows(&from, row + own_row, end, sums);
}

/* The warps take turns, so the order of the additions is fixed. */
INLINE void gather_warps(const double *sums, double (*gathered)[SUBGROUP_SIZE]) {
    const int lane = thread_in_group() % SUBGROUP_SIZE;
    KEEP_ROLLED
    for (int warp = 0; warp < WARPS; warp++) {
        if (warp == thread_in_group() / SUBGROUP_SIZE) {
            UNROLL
            for (int i = 0; i < SUMS_PER_THREAD; i++)
                gathered[i][lane] = warp == 0 ? sums[i] : gathered[i][lane] + sums[i];
        }
        group_barrier();
    }
}

INLINE double gathered_entry(const double (*gathered)[SUBGROUP_SIZE], int row, int column, int n) {
    double total = 0;
    for (int line = 0; line < FRAGMENT_LINES; line += FOLD_LINES) {
        const int lane = (line + (row < n ? row % FRAGMENT_LINES : 0)) * FRAGMENT_DEPTH;
        const double *own = gathered[row < n ? GRADIENT_AT + row / FRAGMENT_LINES : COST_AT] + lane;
        total += column < n
                     ? gathered[square_at(row / FRAGMENT_LINES, column / FRAGMENT_LINES) + (line + column) % 2]
                               [lane + (line + column) % FRAGMENT_LINES / 2]
                     : (own[0] + own[1]) + (own[2] + own[3]);
    }
    return total;
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY double gathered[SUMS_PER_THREAD][SUBGROUP_SIZE];
    const unsigned item = (unsigned)group_index() / (unsigned)args.splits;
    const int64_t begin = (group_index() - item * args.splits) * args.k_per_split;
    double sums[SUMS_PER_THREAD] = {0};
    add_stretch(&args, item, begin, least(begin + args.k_per_split, args.k), sums);
    gather_warps(sums, gathered);
    const int n = (int)args.n;
    for (int entry = thread_in_group(); entry < (WIDTH + 1) * (n + 1); entry += THREADS) {
        const int row = entry % (WIDTH + 1), column = entry / (WIDTH + 1);
        if (row <= column)
            store_gram_entry(&args, item, row, column, (sum)gathered_entry(gathered, row, column, n));
    }
}
