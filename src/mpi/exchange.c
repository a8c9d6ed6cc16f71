#include "mpi/exchange.h"

#include "core/error.h"
#include "mpi/results.h"
#include "mpi/rounds.h"
#include "optim/report.h"

#include <stdlib.h>

static bool has_invalid_data(const job_outcome *outcome) {
    return !outcome->cancelled && outcome->failures.count > 0 &&
           outcome->failures.first_state == FIT_INVALID_DATA;
}

/* The job as the driver sees it. The root's own rows say nothing of the others', and it may have none. */
static fit_job whole_job(const fit_job *job, const joint_job *joint, rounds *service, shared_results *results) {
    fit_job whole = *job;
    whole.points = larger(joint->points, 1);
    whole.offsets = NULL;
    whole.weighted = joint->first_with[TRAIT_SIGMA] != NO_RANK;
    whole.input_count =
        job->model->variable_count + (joint->first_with[TRAIT_OBSERVATIONS] != NO_RANK) + whole.weighted;
    whole.model_precision = joint->model_precision;
    whole.results = results->arrays;
    whole.progress = joint->has_progress ? optgpu_rounds_progress : NULL;
    whole.progress_user = service;
    return whole;
}

static optgpu_status iterate(lockstep_driver *driver, const fit_job *whole, rounds *service,
                             run_ending *ending) {
    TRY(driver(whole, &service->joint, &ending->outcome));
    ending->culprit = ending->outcome.cancelled ? service->stopped_rank : NO_RANK;
    if (has_invalid_data(&ending->outcome)) {
        fit_survey survey;
        TRY(service->joint.survey(&service->joint, ending->outcome.failures.first, 1, &survey));
        ending->culprit = service->news.has_invalid_data;
        ending->points = survey.points;
    }
    return OPTGPU_OK;
}

/* Returns this rank's own failure. */
static optgpu_status take_part(mpi_exchange *self, lockstep_driver *driver, const fit_job *whole,
                               rounds *service) {
    if (self->group->rank != ROOT) {
        optgpu_rounds_serve(service);
        return service->failure;
    }
    const optgpu_status status = iterate(driver, whole, service, &self->ending);
    optgpu_rounds_end(service);
    return service->news.failed == NO_RANK ? status : service->failure;
}

static optgpu_status drive(fit_exchange *base, lockstep_driver *driver, const fit_job *job, evaluator *local,
                           job_outcome *outcome) {
    mpi_exchange *self = (mpi_exchange *)base;
    rank_group *group = self->group;
    joint_job joint;
    TRY(optgpu_join_jobs(group, job, local, &joint));
    rounds service;
    shared_results results = {0};
    optgpu_status status = optgpu_rounds_open(&service, group, job, local, &joint);
    if (status == OPTGPU_OK)
        status = optgpu_results_open(&results, group, job, &joint);
    status = optgpu_group_agree(group, status);
    int64_t *muted_by = NULL;
    if (status == OPTGPU_OK)
        status = optgpu_join_muting(group, job, local != NULL, &muted_by);
    if (status == OPTGPU_OK) {
        fit_job whole = whole_job(job, &joint, &service, &results);
        whole.muted_by = muted_by;
        status = optgpu_group_agree(group, take_part(self, driver, &whole, &service));
    }
    if (status == OPTGPU_OK) {
        optgpu_group_broadcast(group, &self->ending, sizeof self->ending);
        *outcome = self->ending.outcome;
        if (!is_refused(job, &outcome->failures))
            optgpu_results_share(&results, group, job->fits, outcome->begun);
    }
    free(muted_by);
    optgpu_results_close(&results);
    optgpu_rounds_close(&service);
    return status;
}

static optgpu_status report(fit_exchange *base, optgpu_context *ctx, const fit_job *job,
                            const job_outcome *outcome) {
    mpi_exchange *self = (mpi_exchange *)base;
    rank_group *group = self->group;
    if (self->ending.culprit != NO_RANK)
        return group->rank == self->ending.culprit ? optgpu_report_outcome(ctx, job, outcome) : OPTGPU_OK;
    if (group->rank != ROOT)
        return OPTGPU_OK;
    /* All rows are sound, so only their number can be at fault. */
    fit_job without_rows = *job;
    without_rows.input_count = 0;
    without_rows.offsets = NULL;
    without_rows.points = self->ending.points;
    const optgpu_status status = optgpu_report_outcome(ctx, &without_rows, outcome);
    group->speaks_for_all = status != OPTGPU_OK;
    return status;
}

mpi_exchange optgpu_mpi_exchange(rank_group *group) {
    return (mpi_exchange){.base = {drive, report}, .group = group, .ending = {.culprit = NO_RANK}};
}
