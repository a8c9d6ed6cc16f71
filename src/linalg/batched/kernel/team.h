/* The threads that share an item: SQUADS that go across its columns, each of LANES that go down a column. The
 * lanes are within a subgroup, and what the whole team must know each squad works out for itself. On the host a
 * team is one thread.
 *
 * The teams of a group pass the same barriers and exchanges, so an item that has failed is computed to the end.
 */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_TEAM_H
#define OPTGPU_LINALG_BATCHED_KERNEL_TEAM_H

#include "linalg/batched/kernel/shape.h"

#define TEAM (LANES * SQUADS)

typedef struct {
    item_shape shape;
    WORK real *work;
    LOCAL int *vote;
    int lane, squad;
} team;

#define FOR_ROWS(i, from, to) for (int i = (from) + t->lane; i < (to); i += LANES)
#define FOR_COLUMNS(j, from, to) for (int j = (from) + t->squad; j < (to); j += SQUADS)
#define FOR_ENTRIES(i, from, to) for (int i = (from) + t->lane + t->squad * LANES; i < (to); i += TEAM)

/* For a loop in which lanes exchange values: all squads make the same number of turns. */
#define FOR_TURNS(first, from, to) for (int first = (from); first < (to); first += SQUADS)

INLINE bool is_leader(const team *t) { return t->lane == 0 && t->squad == 0; }

INLINE void team_barrier(void) {
    if (TEAM > 1)
        work_barrier();
}

INLINE WORK real *a_column(const team *t, int j) { return t->work + j * t->shape.pitch; }
INLINE WORK real *b_column(const team *t, int j) { return t->work + b_start(t->shape) + j * t->shape.b_pitch; }
INLINE WORK real *vector_of(const team *t) { return t->work + vector_start(t->shape); }
INLINE WORK real *spare_of(const team *t) { return t->work + spare_start(t->shape); }
INLINE WORK real *flags_of(const team *t) { return t->work + flags_start(t->shape); }

INLINE void flag_if(const team *t, int flag, bool condition) {
    if (condition)
        flags_of(t)[flag] = 1;
}

INLINE bool is_finite(real x) { return fabs(x) <= REAL_MAX; }

/* For the lane's own share of the rows. */
INLINE void flag_unless_finite(const team *t, int flag, WORK const real *x, int from, int to) {
    int faults = 0;
    FOR_ROWS (i, from, to)
        faults |= !is_finite(x[i]);
    flag_if(t, flag, faults);
}

INLINE void check_a(const team *t, int flag) {
    FOR_COLUMNS (j, 0, t->shape.n)
        flag_unless_finite(t, flag, a_column(t, j), is_cholesky(t->shape) ? j : 0, t->shape.m);
}

/* All lanes get the same bits. */
INLINE real lanes_sum(real value) {
    UNROLL
    for (int mask = 1; mask < LANES; mask *= 2)
        value += subgroup_read_xor(value, mask);
    return value;
}

/* A long column is summed in runs. Equal terms all round the same way, so the error of one sum would grow with
 * its length, and pass the SVD's tolerance. */
enum { RUN_ROWS = 1024 };

INLINE real run_dot(const team *t, WORK const real *x, WORK const real *y, int from, int to) {
    real sum = 0;
    SUMMING(sum)
    FOR_ROWS (i, from, to)
        sum += x[i] * y[i];
    return sum;
}

/* For the lane's own share of the rows. */
INLINE real own_dot(const team *t, WORK const real *x, WORK const real *y, int from, int to) {
    if (t->shape.m <= RUN_ROWS)
        return run_dot(t, x, y, from, to);
    real sum = 0;
    KEEP_ROLLED
    for (int first = from; first < to; first += RUN_ROWS)
        sum += run_dot(t, x, y, first, lesser(first + RUN_ROWS, to));
    return sum;
}

INLINE real lanes_dot(const team *t, WORK const real *x, WORK const real *y, int from, int to) {
    return lanes_sum(own_dot(t, x, y, from, to));
}

typedef struct {
    real size;
    int index;
} candidate;

/* Of equals the first wins, and NaN never does. */
INLINE candidate better(candidate best, real size, int index) {
    const bool wins = (size > best.size) | ((size == best.size) & (index < best.index));
    const candidate winner = {wins ? size : best.size, wins ? index : best.index};
    return winner;
}

INLINE candidate lanes_best(candidate best) {
    UNROLL
    for (int mask = 1; mask < LANES; mask *= 2)
        best = better(best, subgroup_read_xor(best.size, mask), subgroup_read_xor_int(best.index, mask));
    return best;
}

/* If there is only NaN, the size is negative and the index is `from`. */
INLINE candidate largest_entry(const team *t, WORK const real *x, int from, int to) {
    candidate best = {-1, from};
    FOR_ROWS (i, from, to)
        best = better(best, fabs(x[i]), i);
    return lanes_best(best);
}

INLINE void exchange(WORK real *x, WORK real *y) {
    const real first = *x;
    *x = *y;
    *y = first;
}

#endif
