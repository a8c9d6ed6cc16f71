/* How a run involves the other processes that hold rows of its fits. src/mpi implements it. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_EXCHANGE_H
#define OPTGPU_OPTIM_LOCKSTEP_EXCHANGE_H

#include "optim/lockstep/driver.h"

/* It is the first member of its implementation. */
struct fit_exchange {
    /* Takes the driver's place. `local` is NULL if this process has no rows. */
    optgpu_status (*drive)(fit_exchange *self, lockstep_driver *driver, const fit_job *job, evaluator *local,
                           job_outcome *outcome);

    /* Takes the place of optgpu_report_outcome. All but the process that knows the cause return OPTGPU_OK. */
    optgpu_status (*report)(fit_exchange *self, optgpu_context *ctx, const fit_job *job,
                            const job_outcome *outcome);
};

#endif
