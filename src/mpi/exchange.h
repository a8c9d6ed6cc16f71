/* The fit_exchange of MPI. */
#ifndef OPTGPU_MPI_EXCHANGE_H
#define OPTGPU_MPI_EXCHANGE_H

#include "mpi/group.h"
#include "optim/lockstep/exchange.h"

/* What the root tells the others after the iteration. */
typedef struct {
    job_outcome outcome;
    int culprit;    /* the rank that cancelled or holds the first failure's invalid data, or NO_RANK */
    int64_t points; /* that all ranks have of that fit */
} run_ending;

typedef struct {
    fit_exchange base;
    rank_group *group;
    run_ending ending;
} mpi_exchange;

mpi_exchange optgpu_mpi_exchange(rank_group *group);

#endif
