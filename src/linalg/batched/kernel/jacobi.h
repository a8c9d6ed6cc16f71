/* Rotates pairs of columns of A, and of B if there is one, until those of A are orthogonal. A's largest entry
 * is about 1, and zeros fill each column to a whole number of lanes. */
#ifndef OPTGPU_LINALG_BATCHED_KERNEL_JACOBI_H
#define OPTGPU_LINALG_BATCHED_KERNEL_JACOBI_H

#include "linalg/batched/kernel/team.h"

/* A column with no more than this counts as 0. Without a floor, those that depend on the others would shrink
 * until their squares underflowed. */
#define NEGLIGIBLE_SQUARES BY_PRECISION(0x1p-400, 0x1p-92)

/* A lane takes the same number of turns as the others, which a kernel may know when it is compiled. */
#define FOR_PADDED_ROWS(turn, rows) for (int turn = 0; turn < whole_units(rows, LANES); turn++)

typedef struct {
    real xx, yy, xy;
} pair_sums;

typedef struct {
    real sine, half_tangent;
} rotation;

/* For the lane's own share of the next run. */
INLINE pair_sums run_sums(const team *t, WORK const real *x, WORK const real *y, int rows_left) {
    real xx = 0, yy = 0, xy = 0;
    SUMMING(xx, yy, xy)
    FOR_PADDED_ROWS (turn, lesser(rows_left, RUN_ROWS)) {
        const int i = turn * LANES + t->lane;
        xx += x[i] * x[i];
        yy += y[i] * y[i];
        xy += x[i] * y[i];
    }
    const pair_sums sums = {xx, yy, xy};
    return sums;
}

/* Adding to -0 changes nothing, so for a single run the compiler drops it. */
INLINE pair_sums sums_of(const team *t, WORK const real *x, WORK const real *y, bool has_pair) {
    pair_sums own = {-REAL(0.0), -REAL(0.0), -REAL(0.0)};
    KEEP_ROLLED
    for (int first = 0; first < t->shape.m && has_pair; first += RUN_ROWS) {
        const pair_sums run = run_sums(t, x + first, y + first, t->shape.m - first);
        own.xx += run.xx;
        own.yy += run.yy;
        own.xy += run.xy;
    }
    const pair_sums sums = {lanes_sum(own.xx), lanes_sum(own.yy), lanes_sum(own.xy)};
    return sums;
}

/* In fp32 the products of the sums could underflow. */
INLINE pair_sums normalised(pair_sums sums) {
    const real factor = REAL_BITS == 32 ? quick_reciprocal(sums.xx + sums.yy) : 1;
    const pair_sums scaled = {sums.xx * factor, sums.yy * factor, sums.xy * factor};
    return scaled;
}

INLINE rotation rotation_for(pair_sums sums) {
    const real gap = sums.yy - sums.xx, inverse_radius = quick_rsqrt(gap * gap + 4 * sums.xy * sums.xy);
    const real cosine_squared = REAL(0.5) + REAL(0.5) * fabs(gap) * inverse_radius;
    const real secant = quick_rsqrt(cosine_squared), sine = sums.xy * copysign(inverse_radius, gap) * secant;
    const rotation made = {sine, sine * quick_reciprocal(1 + cosine_squared * secant)};
    return made;
}

/* In this form the rounding of a small rotation's cosine cannot stretch the columns. */
INLINE void rotate(const team *t, WORK real *__restrict x, WORK real *__restrict y, int rows, rotation by) {
    FOR_PADDED_ROWS (turn, rows) {
        const int i = turn * LANES + t->lane;
        const real first = x[i], second = y[i];
        x[i] = first - by.sine * (second + by.half_tangent * first);
        y[i] = second + by.sine * (first - by.half_tangent * second);
    }
}

/* The columns meet as the players of a tournament do, so that a round's pairs are disjoint. Returns whether
 * this thread saw a pair that was not orthogonal. */
INLINE bool play_round(const team *t, int round, real inverse_tolerance, bool may_rotate) {
    const int n = t->shape.n, rounds = (n - 1) | 1;
    bool found = false;
    FOR_TURNS (first, n % 2, (n + 1) / 2) {
        const int pair = lesser(first + t->squad, (n - 1) / 2);
        const int p = round + pair - (round + pair >= rounds ? rounds : 0);
        const int q = pair == 0 ? n - 1 : round - pair + (round < pair ? rounds : 0);
        const bool has_pair = n / 2 % SQUADS == 0 || pair == first + t->squad;
        const pair_sums raw = sums_of(t, a_column(t, p), a_column(t, q), has_pair), sums = normalised(raw);
        const real excess = sums.xy * inverse_tolerance;
        const bool is_oblique = has_pair & (raw.xx > NEGLIGIBLE_SQUARES) & (raw.yy > NEGLIGIBLE_SQUARES) &
                                (excess * excess > sums.xx * sums.yy);
        if (is_oblique && may_rotate) {
            const rotation by = rotation_for(sums);
            rotate(t, a_column(t, p), a_column(t, q), t->shape.m, by);
            if (t->shape.k > 0)
                rotate(t, b_column(t, p), b_column(t, q), n, by);
        }
        found |= is_oblique;
    }
    team_barrier();
    return found;
}

/* The sweep after the last only looks. An item that is done is left as it is while others go on. */
INLINE void orthogonalise(const team *t, real tolerance, int max_sweeps) {
    const real rounding = (2 + REAL(0.5) * sqrt((real)t->shape.m)) * REAL_EPSILON;
    const real inverse_tolerance = 1 / real_max(tolerance, rounding);
    bool found = false, goes_on = true;
    for (int sweep = 0; goes_on; sweep++) {
        found = false;
        KEEP_ROLLED
        for (int round = 0; round < ((t->shape.n - 1) | 1); round++)
            found |= play_round(t, round, inverse_tolerance, sweep < max_sweeps);
        goes_on = any_in_group(found && sweep < max_sweeps, t->vote);
    }
    flag_if(t, FLAG_UNSETTLED, found);
}

#endif
