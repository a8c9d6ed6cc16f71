/* What the lockstep driver holds during a run. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_WORKSPACE_H
#define OPTGPU_OPTIM_LOCKSTEP_WORKSPACE_H

#include "optim/cpu/workspace.h"
#include "optim/lockstep/slot.h"

typedef struct {
    real *spare, *lengths, *row;
    bool *holding;
} thread_scratch;

/* Fits that are evaluated together. */
typedef struct {
    fit_slot *slots;
    evaluation *requests; /* each slot's next one */
    int64_t running;      /* the first slots */
    bool is_submitted;
} slot_list;

typedef struct {
    const fit_job *job;
    evaluator *model;
    job_outcome *outcome;
    fit_settings settings; /* the job's, until it is cancelled */
    int n, threads, list_count;
    int64_t capacity; /* of each list */
    slot_list lists[MOST_LISTS_IN_FLIGHT];
    fit_survey *surveys;
    int64_t first_surveyed, surveyed_end;
    thread_scratch *scratch;

    fit_slot *slots;
    evaluation *requests;
    workspace space;
    real *lapack_space, *svd_space;
    memory_pool own_pool;
    void *systems; /* two for each slot, which trade places when a trial is accepted */
} lockstep;

#define workspace_open VARIANT(optgpu_workspace_open)
#define workspace_close VARIANT(optgpu_workspace_close)

/* It must be closed whether or not this succeeded. */
optgpu_status workspace_open(lockstep *run, const fit_job *job, evaluator *model, job_outcome *outcome);
void workspace_close(lockstep *run);

#endif
