/* The root computes every result that any rank has bound, and passes it on. */
#ifndef OPTGPU_MPI_RESULTS_H
#define OPTGPU_MPI_RESULTS_H

#include "mpi/consensus.h"

typedef struct {
    /* The job's own, and room for those that only other ranks want: all of it on the root, else one piece. */
    job_array arrays[RESULT_COUNT];
    bool is_spare[RESULT_COUNT];
} shared_results;

/* Not collective. They may be closed whether or not this succeeded. */
optgpu_status optgpu_results_open(shared_results *results, const rank_group *group, const fit_job *job,
                                  const joint_job *joint);
void optgpu_results_close(shared_results *results);

/* The parameters of all fits, and the other results of those that were begun. */
void optgpu_results_share(const shared_results *results, rank_group *group, int64_t fits, int64_t begun);

#endif
