/* The CPU path. */
#ifndef OPTGPU_OPTIM_CPU_SOLVE_H
#define OPTGPU_OPTIM_CPU_SOLVE_H

#include "core/isa.h"
#include "optim/job.h"

/* Fits a job whose arrays are all in host memory. */
typedef optgpu_status cpu_solver(const fit_job *job, fit_failures *failures);

#define DECLARE_CPU_SOLVERS(isa) cpu_solver optgpu_cpu_solve_f64_##isa, optgpu_cpu_solve_f32_##isa;
CPU_ISAS(DECLARE_CPU_SOLVERS)

/* Fits any job, on host copies of the arrays that are in device memory. */
optgpu_status optgpu_fit_on_cpu(optgpu_context *ctx, const fit_job *job, fit_failures *failures);

#endif
