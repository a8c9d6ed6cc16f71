/* Runs the iteration of several fits on the host, with one call of an evaluator for each round. */
#ifndef OPTGPU_OPTIM_LOCKSTEP_DRIVER_H
#define OPTGPU_OPTIM_LOCKSTEP_DRIVER_H

#include "core/isa.h"
#include "optim/lockstep/evaluator.h"

/* The job's limits and results are in host memory. */
typedef optgpu_status lockstep_driver(const fit_job *job, evaluator *model, job_outcome *outcome);

#define DECLARE_DRIVERS(isa) lockstep_driver optgpu_drive_f64_##isa, optgpu_drive_f32_##isa;
CPU_ISAS(DECLARE_DRIVERS)

#endif
