/* Chooses the steps of one fit's finite differences, and learns from each evaluation how good they were. */
#ifndef OPTGPU_OPTIM_CALLBACK_STEPS_H
#define OPTGPU_OPTIM_CALLBACK_STEPS_H

#include "optim/callback/probe.h"
#include "optim/job.h"

/* Lengths are in the parameter's own units, and 0 while they are unknown. */
typedef struct {
    double length; /* of the column, which the fit supplies for a review */
    double error;  /* as a share of that, which the review estimates */

    double reach;         /* over which the slope changes by its own size */
    double grain;         /* the change that rounding hides */
    double hidden_grain;  /* what the differences showed of that, beyond the estimate */
    double measured_span; /* the change that mattered as much as the whole model, when the reach was measured */
    bool is_curved;       /* The reach was seen, not guessed. */
    bool is_idle;         /* No step had any effect. */

    /* At the present parameters. */
    double earlier_step, earlier_bend;
    bool is_blocked[2]; /* below and above */
    bool has_overshot;
} column_steps;

typedef struct {
    const fit_job *job;
    const void *parameters, *lower, *upper; /* as in an evaluation */
    column_steps *columns;
    probe *probes;
    probe_findings *findings;
    int retries;     /* at the present parameters */
    bool is_central; /* of the next or the latest evaluation */
    enum { NOISE_UNTESTED, NOISE_TEST_ORDERED, NOISE_TEST_RUNNING, NOISE_TESTED } noise_test;
    bool stays_central;
    bool is_finishing;     /* They also are as accurate as they can be. */
    bool wants_best_steps; /* Even a small improvement is worth another evaluation. */
} step_plan;

typedef enum { STEPS_GOOD, STEPS_CHANGED, STEPS_UNDEFINED } step_review;

/* The plan has its job and its arrays. */
void optgpu_begin_steps(step_plan *plan);
void optgpu_finish_with_central_steps(step_plan *plan);

/* Has the next evaluation repeated with longer steps, which tells a model's noise from its curvature. Returns
 * false if that has been ordered before. */
bool optgpu_order_noise_test(step_plan *plan);

/* Sets the probes for the parameters, and clears the findings. */
void optgpu_place_probes(step_plan *plan);

/* `size` is the length of the model's values, in the units of the columns' lengths. They may be residuals
 * of a model as long as `largest_term`. Changed steps want the same parameters evaluated again. */
step_review optgpu_review_steps(step_plan *plan, double size, double largest_term);

/* For an evaluation that is not reviewed, since its cost rejects it. */
void optgpu_leave_parameters(step_plan *plan);

#endif
