/* The ranks of one call, and all that passes between them. Every function is collective. */
#ifndef OPTGPU_MPI_GROUP_H
#define OPTGPU_MPI_GROUP_H

#include "optgpu/status.h"

#include <limits.h>
#include <mpi.h>
#include <stdbool.h>

/* NO_RANK follows all others, so that a minimum finds the first rank of some kind. */
enum { ROOT = 0, NO_RANK = INT_MAX };

typedef struct {
    MPI_Comm comm; /* a duplicate, whose messages cannot meet the caller's */
    int rank, size;
    int mpi_error;        /* After one, nothing is sent or received. */
    optgpu_status agreed; /* the first failure that all ranks have heard of */
    bool speaks_for_all;  /* This rank's message is not about itself, and so does not name it. */
} rank_group;

optgpu_status optgpu_require_running_mpi(void);

optgpu_status optgpu_group_open(rank_group *group, MPI_Comm comm);
void optgpu_group_close(rank_group *group);

void optgpu_group_broadcast(rank_group *group, void *data, int64_t bytes);

/* Adds what later ranks hold to what earlier ones do, and may destroy it. */
typedef void merger(void *user, void *earlier, void *later);

/* Leaves the merger of all ranks' `data` in the root's, always in the same order. `spare` is as large. */
void optgpu_group_reduce(rank_group *group, void *data, void *spare, int64_t bytes, merger *merge, void *user);

/* Gives all ranks the gravest of their statuses, with its message. Every stage of a run begins with this, and
 * so does its end. A rank that fails may therefore go straight to the end, and meets the others wherever they
 * are. Once there is a failure, further calls only return it. */
optgpu_status optgpu_group_agree(rank_group *group, optgpu_status status);

#endif
