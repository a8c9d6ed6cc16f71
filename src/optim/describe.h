/* Checks a call against its plan, and describes it as a job. The job lasts until the plan's next call. */
#ifndef OPTGPU_OPTIM_DESCRIBE_H
#define OPTGPU_OPTIM_DESCRIBE_H

#include "optim/plan.h"

/* Both need at least one fit. */
optgpu_status optgpu_describe_fit(optgpu_fit *fit, int64_t fits, int64_t points, void *parameters,
                                  fit_job *job);

/* The values go where a fit's residuals would. */
optgpu_status optgpu_describe_evaluation(optgpu_fit *fit, int64_t fits, int64_t points, const void *parameters,
                                         void *values, fit_job *job);

/* For a callback whose Jacobian is checked. It has the limits and the parameters. */
optgpu_status optgpu_describe_check(optgpu_fit *fit, int64_t fits, int64_t points, const void *parameters,
                                    fit_job *job);

#endif
