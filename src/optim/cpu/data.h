/* A job's arrays as the CPU path reads them. */
#ifndef OPTGPU_OPTIM_CPU_DATA_H
#define OPTGPU_OPTIM_CPU_DATA_H

#include "model/machine.h"
#include "optim/iteration/sigma.h"
#include "optim/iteration/start.h"
#include "optim/lockstep/evaluator.h"

#include <stdlib.h>

#define shared_inputs_are_valid VARIANT(optgpu_shared_inputs_are_valid)
#define survey_data VARIANT(optgpu_survey_data)

/* Checks, once for all fits, the inputs that survey_data leaves out. */
bool shared_inputs_are_valid(const fit_job *job);

data_survey survey_data(const fit_job *job, int64_t index);

INLINE const real *input_of(const fit_job *job, int k, int64_t index) {
    return job_array_at(job, &job->inputs[k], index);
}

INLINE bool is_sigma(const fit_job *job, int k) { return k == job->model->variable_count + 1; }

/* Whether every fit uses the very same points of an input. */
INLINE bool is_common(const fit_job *job, int k) { return job->inputs[k].stride == 0 && !job->offsets; }

/* The caller frees them. NULL if memory runs out. */
INLINE model_table *list_tables(const fit_job *job) {
    model_table *tables = calloc((size_t)job->model->table_count + 1, sizeof *tables);
    for (int k = 0; tables && k < job->model->table_count; k++)
        tables[k] = (model_table){job_array_at(job, &job->tables[k], 0), (int)job->tables[k].elements - 1};
    return tables;
}

/* Less work than this, in points times parameters, is done before another thread would wake. */
enum { WORK_PER_THREAD = 16384 };

INLINE int threads_for(const fit_job *job, int64_t fits) {
    const double work =
        (double)fits * (double)job_mean_points(job) * (double)larger(job->model->parameter_count, 1);
    return (int)fmax(1.0, fmin(work / WORK_PER_THREAD, (double)job->cpu_threads));
}

#endif
