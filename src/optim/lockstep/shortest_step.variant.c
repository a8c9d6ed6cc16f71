#include "optim/lockstep/shortest_step.h"

#include "linalg/kernel/packed.h"

#include <lapacke.h>

#if REAL_BITS == 64
#define GELSD(...) LAPACKE_dgelsd_work(LAPACK_COL_MAJOR, __VA_ARGS__)
#else
#define GELSD(...) LAPACKE_sgelsd_work(LAPACK_COL_MAJOR, __VA_ARGS__)
#endif

typedef struct {
    int64_t reals, integers;
} work_sizes;

/* The margin covers a size that came back rounded to fp32. */
static work_sizes work_for(int n) {
    real reals = 0, unused = 0;
    lapack_int integers = 0, rank = 0;
    GELSD(n, n, 1, &unused, n, &unused, n, &unused, -1, &rank, &reals, -1, &integers);
    return (work_sizes){(int64_t)(reals * REAL(1.001)) + 1, integers};
}

int64_t shortest_step_space(int n) {
    const work_sizes work = work_for(n);
    return (int64_t)n * (n + 3) + work.reals + work.integers;
}

bool solve_for_shortest_step(int n, const real *factor, real *step, real *space) {
    const work_sizes sizes = work_for(n);
    real *matrix = space, *solution = matrix + (int64_t)n * n, *lengths = solution + n, *singular = lengths + n,
         *work = singular + n;
    lapack_int wanted_rank = 0, rank = 0;
    for (int j = 0; j < n; j++) {
        real *column = matrix + (int64_t)j * n;
        const bool has_pivot = factor[AT(j, j)] != 0;
        copy_reals(j, column, &factor[AT(0, j)]);
        fill_reals(n - j, column + j, 0);
        column[j] = has_pivot ? 1 / factor[AT(j, j)] : 0;
        solution[j] = factor[AT(j, n)];
        lengths[j] = safe_length(j + 1, column);
        if (!(lengths[j] <= REAL_MAX && fabs(solution[j]) <= REAL_MAX))
            return false;
        for (int i = 0; i <= j && lengths[j] > 0; i++)
            column[i] /= lengths[j];
        wanted_rank += has_pivot;
    }
    /* The rows of dependent columns are zero, but their singular values come out as rounding errors. */
    const real negligible = 4 * sqrt((real)n) * REAL_EPSILON;
    if (GELSD(n, n, 1, matrix, n, solution, n, singular, negligible, &rank, work, (lapack_int)sizes.reals,
              (lapack_int *)(work + sizes.reals)) != 0 ||
        rank != wanted_rank)
        return false;
    for (int j = 0; j < n; j++)
        step[j] = lengths[j] > 0 ? solution[j] / lengths[j] : 0;
    return true;
}
