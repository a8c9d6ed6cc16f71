/* A row times a matrix (m is 1). A team of k_lanes x column_lanes threads takes one stretch of k, and each of
 * its threads COLUMNS_EACH columns. Teams that share a stretch are neighbours, so they find the row in cache.
 */
#include "gemm/kernel/head.h"

enum { STEPS_IN_FLIGHT = 4 };

/* RUN neighbours along k are loaded as one. Above 1, k counts such runs, and both steps along it are 1. */
typedef struct __attribute__((aligned(RUN * sizeof(input_element)))) {
    input_element elements[RUN];
} run;

INLINE run load_run(bool inside, GLOBAL const input_element *from) {
    run loaded = {{0}};
    if (inside && RUN > 1)
        loaded = *(GLOBAL const run *)from;
    else if (inside)
        loaded.elements[0] = READ_ONLY_AT(from);
    return loaded;
}

/* Columns past the edge repeat the last one. */
INLINE void sum_columns(const product_arguments *args, int64_t item, int64_t k, int64_t end, int64_t column,
                        sum *totals) {
    GLOBAL const input_element *row = input_of(args->a, item) + k * RUN * args->a.column_step;
    GLOBAL const input_element *matrix = input_of(args->b, item) + k * RUN * args->b.row_step;
    const int64_t row_step = args->k_lanes * RUN * args->a.column_step,
                  matrix_step = args->k_lanes * RUN * args->b.row_step;
    int64_t offsets[COLUMNS_EACH];
    UNROLL
    for (int j = 0; j < COLUMNS_EACH; j++)
        offsets[j] = least(column + j * args->column_lanes, args->n - 1) * args->b.column_step;
    for (; k < end; k += STEPS_IN_FLIGHT * args->k_lanes) {
        run factors[STEPS_IN_FLIGHT], entries[STEPS_IN_FLIGHT][COLUMNS_EACH];
        UNROLL_ON_GPU
        for (int step = 0; step < STEPS_IN_FLIGHT; step++, row += row_step, matrix += matrix_step) {
            const bool inside = k + step * args->k_lanes < end;
            factors[step] = load_run(inside, row);
            UNROLL_ON_GPU
            for (int j = 0; j < COLUMNS_EACH; j++)
                entries[step][j] = load_run(inside, matrix + offsets[j]);
        }
        UNROLL_ON_GPU
        for (int i = 0; i < STEPS_IN_FLIGHT * RUN; i++) {
            UNROLL_ON_GPU
            for (int j = 0; j < COLUMNS_EACH; j++)
                totals[j] += WIDEN(INPUT)(factors[i / RUN].elements[i % RUN]) *
                             WIDEN(INPUT)(entries[i / RUN][j].elements[i % RUN]);
        }
    }
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(product_arguments args) {
    LOCAL_ARRAY sum shared[COLUMNS_EACH * (THREADS + 1)];
    const int k_lanes = (int)args.k_lanes, column_lanes = (int)args.column_lanes, team = k_lanes * column_lanes;
    const int thread = thread_in_group(), k_lane = thread % team / column_lanes;
    const int64_t task = group_index() * (THREADS / team) + thread / team;
    const int64_t blocks = DIVIDE_UP(args.n, COLUMNS_EACH * column_lanes), stretch = task / blocks;
    const int64_t item = stretch / args.splits, k = (stretch - item * args.splits) * args.k_per_split;
    const int64_t column = (task - stretch * blocks) * COLUMNS_EACH * column_lanes + thread % column_lanes;
    sum totals[COLUMNS_EACH] = {0};
    if (item < args.count)
        sum_columns(&args, item, k + k_lane, least(k + args.k_per_split, args.k), column, totals);
    UNROLL
    for (int j = 0; j < COLUMNS_EACH; j++)
        shared[j * (THREADS + 1) + thread] = totals[j];
    group_barrier();
    for (int j = k_lane; item < args.count && j < COLUMNS_EACH && column + j * column_lanes < args.n;
         j += k_lanes) {
        sum total = 0;
        for (int lane = 0; lane < k_lanes; lane++)
            total += shared[j * (THREADS + 1) + thread + (lane - k_lane) * column_lanes];
        if (args.partials)
            PLAIN_POINTER(sum, args.partials)[stretch * args.n + column + j * column_lanes] = total;
        else
            store_blend(args.alpha.value, total, args.beta.value,
                        output_of(args.c, item) + (column + j * column_lanes) * args.c.column_step);
    }
}
