#include "mpi/results.h"

#include "core/error.h"

#include <stdlib.h>

enum { PIECE_BYTES = 1 << 20 };

optgpu_status optgpu_results_open(shared_results *results, const rank_group *group, const fit_job *job,
                                  const joint_job *joint) {
    *results = (shared_results){0};
    for (int k = 0; k < RESULT_COUNT; k++) {
        job_array *array = &results->arrays[k];
        *array = job->results[k];
        if (array->values || !joint->wants_result[k])
            continue;
        const int64_t bytes = job_array_span(job, array);
        array->values = malloc((size_t)(group->rank == ROOT ? bytes : smaller(bytes, PIECE_BYTES)));
        if (!array->values)
            return FAIL_NO_MEMORY("an output that another rank wants");
        results->is_spare[k] = true;
    }
    return OPTGPU_OK;
}

void optgpu_results_close(shared_results *results) {
    for (int k = 0; k < RESULT_COUNT; k++)
        if (results->is_spare[k])
            free(results->arrays[k].values);
}

void optgpu_results_share(const shared_results *results, rank_group *group, int64_t fits, int64_t begun) {
    for (int k = 0; k < RESULT_COUNT; k++) {
        const job_array *array = &results->arrays[k];
        const int64_t bytes = (k == RESULT_PARAMETERS ? fits : begun) * array->elements * array->element_bytes;
        const bool discards = results->is_spare[k] && group->rank != ROOT;
        for (int64_t at = 0; array->values && at < bytes; at += PIECE_BYTES)
            optgpu_group_broadcast(group, array->values + (discards ? 0 : at),
                                   smaller(bytes - at, PIECE_BYTES));
    }
}
