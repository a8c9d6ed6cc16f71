/* Threads that reduce the rows of one fit to its system. Memory does not grow with the number of rows, and
 * fixed shares that are merged in order give the same bits on every run. */
#ifndef OPTGPU_OPTIM_CPU_TEAM_H
#define OPTGPU_OPTIM_CPU_TEAM_H

#include "optim/cpu/tile.h"

typedef struct {
    /* Members lie side by side, and must not share a cache line. */
    _Alignas(VECTOR_BYTES) row_tile tile;
    double cost, pull;
    double *totals; /* sums over many tiles, which fp32 could not hold */
    real *triangle, *spare;
} team_member;

typedef struct {
    /* Teams lie side by side too. */
    _Alignas(VECTOR_BYTES) int n;
    int size;
    team_member *members;
    real *lapack_space; /* NULL where LAPACK must not be called; it is free between evaluations */
    real *panel;        /* many tiles of each column, for LAPACK and BLAS */
    int panel_rows;
    workspace space;

    const evaluation *request;
    bool uses_panel;
    int64_t pending_rows; /* whose products are in lapack_space */
} row_team;

/* Sets the views of a member's tile, whose inputs are bound to `count` points from `first` on. */
typedef void tile_maker(void *source, int member, row_tile *tile, int64_t first, int count);

#define team_init VARIANT(optgpu_team_init)
#define team_release VARIANT(optgpu_team_release)
#define team_begin VARIANT(optgpu_team_begin)
#define team_add_rows VARIANT(optgpu_team_add_rows)
#define team_finish VARIANT(optgpu_team_finish)

/* A team may be released whether or not this succeeded. */
bool team_init(row_team *team, const fit_job *job, int size, bool uses_lapack);
void team_release(row_team *team);

/* With `only_cost` the rest of the system ends as zeros. */
void team_begin(row_team *team, const evaluation *request, bool only_cost);
void team_add_rows(row_team *team, tile_maker *make, void *source, int64_t begin, int64_t end);

/* Writes the request's system. */
void team_finish(row_team *team);

#endif
