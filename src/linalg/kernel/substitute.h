/* Forward substitution, with one right-hand side in the registers of each thread. The host also defines:
 *
 *   WIDTH             at least n; the triangle is extended by the identity
 *   RUN               0 if neighbouring threads' elements are neighbours in memory. Otherwise each thread's own
 *                     are, and this many at a time are exchanged through local memory.
 *   RESIDENT_GROUPS
 */
#include "linalg/kernel/head.h"

#define THREADS SUBSTITUTE_THREADS

/* The triangle is packed by columns, with the reciprocals of its diagonal. */
#define PACKED_AT(row, column) ((column) * (2 * WIDTH - 1 - (column)) / 2 + (row))

INLINE void load_triangle(const substitute_arguments *args, LOCAL real *t) {
    for (int entry = thread_in_group(); entry < WIDTH * WIDTH; entry += THREADS) {
        const int row = entry % WIDTH, column = entry / WIDTH;
        const real value = *element_of(args->t, least(row, args->n - 1), least(column, args->n - 1));
        if (row > column)
            t[PACKED_AT(row, column)] = row < args->n ? value : 0;
        else if (row == column)
            t[PACKED_AT(row, column)] = row < args->n && !args->has_ones ? 1 / value : 1;
    }
}

/* Where in B a thread loads and stores its x[i]. */
#if RUN
INLINE int row_for(int i) { return i / RUN * RUN + thread_in_group() % RUN; }
INLINE int column_for(int i) { return i % RUN * (THREADS / RUN) + thread_in_group() / RUN; }

INLINE void exchange(real *x, bool was_loaded, LOCAL real (*passed)[RUN + 1]) {
    UNROLL_ON_GPU
    for (int first = 0; first < WIDTH; first += RUN) {
        UNROLL_ON_GPU
        for (int i = 0; i < RUN; i++)
            passed[was_loaded ? column_for(i) : thread_in_group()][was_loaded ? row_for(i) : i] = x[first + i];
        group_barrier();
        UNROLL_ON_GPU
        for (int i = 0; i < RUN; i++)
            x[first + i] = passed[was_loaded ? thread_in_group() : column_for(i)][was_loaded ? i : row_for(i)];
        group_barrier();
    }
}
#else
INLINE int row_for(int i) { return i; }
INLINE int column_for(int i) { return thread_in_group(); }
INLINE void exchange(real *x, bool was_loaded, LOCAL real (*passed)[1]) {}
#endif

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void substitute(substitute_arguments args) {
    LOCAL_ARRAY real t[WIDTH * (WIDTH + 1) / 2];
    LOCAL_ARRAY real passed[RUN ? THREADS : 1][RUN + 1];
    load_triangle(&args, t);
    const int n = (int)args.n;
    const int64_t end = least((group_index() + 1) * args.columns_per_group, args.columns);
    KEEP_ROLLED
    for (int64_t first = group_index() * args.columns_per_group; first < end; first += THREADS) {
        const int columns = (int)least(end - first, THREADS);
        real x[WIDTH];
        UNROLL_ON_GPU
        for (int i = 0; i < WIDTH; i++)
            x[i] = *element_of(args.b, min(row_for(i), n - 1), first + min(column_for(i), columns - 1));
        group_barrier();
        exchange(x, true, passed);
        UNROLL_ON_GPU
        for (int column = 0; column < WIDTH; column++) {
            x[column] *= t[PACKED_AT(column, column)];
            UNROLL_ON_GPU
            for (int row = column + 1; row < WIDTH; row++)
                x[row] -= t[PACKED_AT(row, column)] * x[column];
        }
        exchange(x, false, passed);
        UNROLL_ON_GPU
        for (int i = 0; i < WIDTH; i++)
            if (row_for(i) < n && column_for(i) < columns)
                *element_of(args.b, row_for(i), first + column_for(i)) = x[i];
    }
}
