/* Adds the evaluations of two sets of rows, which are sums or triangles. */
#ifndef OPTGPU_MPI_MERGE_H
#define OPTGPU_MPI_MERGE_H

#include "core/isa.h"
#include "optim/lockstep/evaluator.h"

typedef struct {
    /* In reals. */
    int64_t (*scratch_size)(const fit_job *job);

    /* Adds `more`, which is destroyed, to the request's system. */
    void (*add)(const fit_job *job, const evaluation *request, void *more, void *scratch);
} system_merger;

#define DECLARE_MERGERS(isa) extern const system_merger optgpu_merger_f64_##isa, optgpu_merger_f32_##isa;
CPU_ISAS(DECLARE_MERGERS)

#endif
