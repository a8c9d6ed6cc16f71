#include "mpi/consensus.h"

#include "core/error.h"
#include "core/hash.h"
#include "optim/plan.h"

#include <math.h>
#include <stdlib.h>

optgpu_status optgpu_compare_plans(rank_group *group, const optgpu_fit *fit, int64_t fits) {
    const struct {
        const char *name;
        double value;
    } own[] = {{"fits", (double)fits},
               {"the parameter count", fit->model->parameter_count},
               {"the plan's type", fit->type},
               {"OPTGPU_METHOD", fit->settings.gauss_newton},
               {"OPTGPU_MAX_ITERATIONS", fit->settings.max_iterations},
               {"OPTGPU_COST_TOLERANCE", (double)fit->settings.cost_tolerance},
               {"OPTGPU_STEP_TOLERANCE", (double)fit->settings.step_tolerance},
               {"OPTGPU_STEP_SOLVER", fit->settings.step_solver},
               {"OPTGPU_DIFFERENCES", fit->differences},
               {"OPTGPU_LOSS", fit->loss},
               {"OPTGPU_ROBUST_SCALE", fit->loss_scale},
               {"OPTGPU_SKIP_MISSING", fit->skips_missing}};
    double roots[COUNT_OF(own)];
    for (int k = 0; k < COUNT_OF(own); k++)
        roots[k] = own[k].value;
    optgpu_group_broadcast(group, roots, sizeof roots);
    optgpu_status status = OPTGPU_OK;
    for (int k = 0; k < COUNT_OF(own) && status == OPTGPU_OK; k++)
        if (own[k].value != roots[k])
            status = FAIL(OPTGPU_INVALID_ARGUMENT, "%s is %.10g, but on rank 0 it is %.10g", own[k].name,
                          own[k].value, roots[k]);
    return optgpu_group_agree(group, status);
}

/* A hash of what each fit sees, so that strides do not matter. 0 stands for an array that is not bound. */
static uint64_t fingerprint(const fit_job *job, const job_array *array) {
    if (!array->values)
        return 0;
    uint64_t hash = HASH_START;
    for (int64_t fit = 0; fit < job->fits; fit++)
        hash =
            hash_bytes(hash, job_array_at(job, array, fit), (size_t)(array->elements * array->element_bytes));
    return hash;
}

static optgpu_status compare_limits(rank_group *group, const fit_job *job) {
    static const char *const names[] = {"OPTGPU_IN_LOWER", "OPTGPU_IN_UPPER", "OPTGPU_IN_FIXED"};
    uint64_t own[COUNT_OF(names)], roots[COUNT_OF(names)];
    for (int k = 0; k < COUNT_OF(names); k++)
        own[k] = roots[k] = fingerprint(job, &job->limits[LIMIT_LOWER + k]);
    optgpu_group_broadcast(group, roots, sizeof roots);
    for (int k = 0; k < COUNT_OF(names); k++)
        if (own[k] != roots[k])
            return FAIL(OPTGPU_INVALID_ARGUMENT, "%s differs from rank 0's", names[k]);
    return OPTGPU_OK;
}

static void merge_jobs(void *user, void *earlier, void *later) {
    (void)user;
    joint_job *joint = earlier;
    const joint_job *more = later;
    joint->most_at_once = larger(joint->most_at_once, more->most_at_once);
    joint->points += more->points;
    joint->jacobian_error = fmax(joint->jacobian_error, more->jacobian_error);
    joint->model_precision = fmax(joint->model_precision, more->model_precision);
    joint->has_progress |= more->has_progress;
    for (int k = 0; k < RESULT_COUNT; k++)
        joint->wants_result[k] |= more->wants_result[k];
    for (int trait = 0; trait < TRAIT_COUNT; trait++)
        joint->first_with[trait] = (int)smaller(joint->first_with[trait], more->first_with[trait]);
}

static bool has_trait(const fit_job *job, int trait) {
    return trait == TRAIT_OBSERVATIONS ? job_has_observations(job)
           : trait == TRAIT_SIGMA      ? job->weighted
                                       : !job_takes_differences(job);
}

static optgpu_status compare_traits(const fit_job *job, const joint_job *joint) {
    static const char *const names[TRAIT_COUNT] = {"OPTGPU_IN_OBSERVED", "OPTGPU_IN_SIGMA", "a Jacobian"};
    for (int trait = 0; trait < TRAIT_COUNT; trait++)
        if (joint->first_with[trait] != NO_RANK && !has_trait(job, trait))
            return FAIL(OPTGPU_INVALID_ARGUMENT, "the plan lacks %s, which rank %d has", names[trait],
                        joint->first_with[trait]);
    return OPTGPU_OK;
}

optgpu_status optgpu_join_jobs(rank_group *group, const fit_job *job, const evaluator *local,
                               joint_job *joint) {
    TRY(optgpu_group_agree(group, OPTGPU_OK));
    *joint = (joint_job){
        .most_at_once = 1, .model_precision = job->model_precision, .has_progress = job->progress != NULL};
    for (int trait = 0; trait < TRAIT_COUNT; trait++)
        joint->first_with[trait] = local && has_trait(job, trait) ? group->rank : NO_RANK;
    for (int k = 0; k < RESULT_COUNT; k++)
        joint->wants_result[k] = job->results[k].values != NULL;
    if (local) {
        joint->most_at_once = smaller(local->most_at_once, job->fits);
        joint->points = job_mean_points(job);
        joint->jacobian_error = local->jacobian_error;
    }
    optgpu_group_reduce(group, joint, &(joint_job){0}, sizeof *joint, merge_jobs, NULL);
    optgpu_group_broadcast(group, joint, sizeof *joint);

    optgpu_status status = compare_limits(group, job);
    if (status == OPTGPU_OK && local)
        status = compare_traits(job, joint);
    return optgpu_group_agree(group, status);
}

static void merge_masks(void *count, void *earlier, void *later) {
    for (int64_t k = 0; k < *(const int64_t *)count; k++)
        ((int64_t *)earlier)[k] &= ((const int64_t *)later)[k];
}

optgpu_status optgpu_join_muting(rank_group *group, const fit_job *job, bool has_rows, int64_t **muted_by) {
    int64_t count = 2 * (int64_t)job->model->parameter_count;
    int64_t *masks = *muted_by = calloc((size_t)(2 * count), sizeof *masks);
    TRY(optgpu_group_agree(group, masks ? OPTGPU_OK : FAIL_NO_MEMORY("the messages between ranks")));
    /* Nothing is known of a callback. */
    for (int64_t k = 0; masks && k < count; k++)
        masks[k] = !has_rows ? INT64_MAX : job_has_callback(job) ? 0 : job->muted_by[k];
    optgpu_group_reduce(group, masks, masks + count, count * (int64_t)sizeof *masks, merge_masks, &count);
    return OPTGPU_OK;
}
