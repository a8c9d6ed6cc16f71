/* One of the fits that the lockstep driver has in hand. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_SLOT_H
#define OPTGPU_OPTIM_LOCKSTEP_SLOT_H

#include "core/host_prelude.h"
#include "optim/callback/steps.h"
#include "optim/iteration/start.h"
#include "optim/lockstep/evaluator.h"

/* See slot_excursion.h. */
typedef struct {
    enum { EXCURSION_NONE, EXCURSION_AWAY, EXCURSION_BACK } stage;
    real *home;
    real home_cost, margin;
    int home_rank, greatest_rank;
    int shortenings;
    int verdict;
} excursion;

/* See slot_size.h. */
typedef struct {
    double length; /* of the model's values, without the unit; 0 until it is known */
    real unit;
    real excuse; /* what sigmas or a loss scale allow, without the unit */
    real share;  /* of the measurement under way, else 0 */
    int verdict; /* before that */
    bool is_measured, has_checked_start, has_checked_verdict;
} residual_scale;

typedef struct {
    fit_progress fit;
    int64_t index;
    data_survey data;
    step_plan steps; /* without arrays unless the job takes differences */
    excursion trip;
    residual_scale size;
    real ceiling; /* A cost above it is clearly above the lowest one so far. */
    enum { MUTING_KNOWN, MUTING_UNTESTED, MUTING_IN_TEST } muting; /* see slot_muting.h */
    real earlier_cost; /* and rank, of the best point before the fit began again */
    int earlier_rank;
    bool may_approximate;
    bool took_approximate_steps;
    bool best_is_approximate;
    bool best_is_rough; /* It rests on forward differences, or on sums that lost too many digits. */
    bool was_promoted;
} fit_slot;

#define slot_begin VARIANT(optgpu_slot_begin)
#define slot_request VARIANT(optgpu_slot_request)
#define slot_stop VARIANT(optgpu_slot_stop)
#define slot_best_cost VARIANT(optgpu_slot_best_cost)
#define slot_advance VARIANT(optgpu_slot_advance)

void slot_begin(fit_slot *slot, const fit_job *job, int64_t index, fit_survey survey);
evaluation slot_request(const fit_slot *slot);

/* The fit must have its scratch arrays. */
void slot_advance(fit_slot *slot, const fit_job *job, const fit_settings *settings, const evaluation *answer);

/* Ends the fit at the best point that it has, without another evaluation. */
void slot_stop(fit_slot *slot, const fit_job *job);

double slot_best_cost(const fit_slot *slot);

#endif
