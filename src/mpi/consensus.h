/* Checks that the ranks describe the same problem. Each function is collective, and fails on all or on none. */
#ifndef OPTGPU_MPI_CONSENSUS_H
#define OPTGPU_MPI_CONSENSUS_H

#include "mpi/group.h"
#include "optim/lockstep/evaluator.h"

/* What either all ranks with rows have, or none. */
enum { TRAIT_OBSERVATIONS, TRAIT_SIGMA, TRAIT_JACOBIAN, TRAIT_COUNT };

/* The jobs of all ranks as one. */
typedef struct {
    int64_t most_at_once;
    int64_t points; /* of an average fit */
    double jacobian_error, model_precision;
    bool has_progress;
    bool wants_result[RESULT_COUNT];
    int first_with[TRAIT_COUNT]; /* a rank with rows, or NO_RANK */
} joint_job;

optgpu_status optgpu_compare_plans(rank_group *group, const optgpu_fit *fit, int64_t fits);

/* The job's limits are in host memory. `local` is NULL on a rank without rows. */
optgpu_status optgpu_join_jobs(rank_group *group, const fit_job *job, const evaluator *local, joint_job *joint);

/* Gives the root the masks of model/muting.h that hold for the rows of all ranks. The caller frees them, even
 * after a failure. */
optgpu_status optgpu_join_muting(rank_group *group, const fit_job *job, bool has_rows, int64_t **muted_by);

#endif
