/* The root iterates. In each round it broadcasts a command, every rank carries that out on its own rows, and
 * one reduction brings the answers back. */
#ifndef OPTGPU_MPI_ROUNDS_H
#define OPTGPU_MPI_ROUNDS_H

#include "mpi/consensus.h"
#include "mpi/merge.h"

/* The first rank of each kind in a round, or NO_RANK. */
typedef struct {
    int failed, stopped, has_invalid_data;
} round_news;

typedef struct {
    evaluator joint; /* of all ranks' rows, for the root to call */
    rank_group *group;
    const fit_job *job;
    evaluator *local; /* NULL on a rank without rows */
    const system_merger *merger;
    optgpu_status failure; /* this rank's own */
    round_news news;       /* of the latest round, on the root */
    int stopped_rank;      /* whose callback ended the run, on the root */

    memory_pool own_pool;
    char *questions; /* the round's evaluations, then their arrays */
    char *answers;   /* a round_news, then surveys, or systems with their findings */
    char *incoming;  /* other ranks' answers */
    void *scratch;
} rounds;

/* Not collective. It may be closed whether or not this succeeded. */
optgpu_status optgpu_rounds_open(rounds *self, rank_group *group, const fit_job *job, evaluator *local,
                                 const joint_job *joint);
void optgpu_rounds_close(rounds *self);

/* For the root: an optgpu_progress_fn, with the rounds as `user`, that asks each rank's own. */
int optgpu_rounds_progress(void *user, int64_t fits_done, int64_t fits, int64_t iterations, double cost);

/* The other ranks serve until the root ends the rounds. */
void optgpu_rounds_serve(rounds *self);
void optgpu_rounds_end(rounds *self);

#endif
