#include "optim/mirror.h"

#include "core/error.h"

#include <stdlib.h>

static bool is_mirrored(const fit_job *mirror, const fit_job *job, int k) {
    return mirror->inputs[k].on_device != job->inputs[k].on_device;
}

static optgpu_status copy_arrays(optgpu_context *ctx, const fit_job *to, const fit_job *from, bool results) {
    for (int k = 0; k < job_array_count(from); k++) {
        const job_array *array = &from->inputs[k];
        if (is_mirrored(to, from, k) && (results ? array->is_written : array->is_read))
            TRY(optgpu_copy(ctx, job_array_at(to, &to->inputs[k], 0), job_array_at(from, array, 0),
                            job_array_span(from, array)));
    }
    return OPTGPU_OK;
}

static optgpu_status fill_mirror(optgpu_context *ctx, const fit_job *mirror, const fit_job *job,
                                 bool with_data) {
    for (job_array *array = with_data ? mirror->inputs : mirror->limits; array < mirror->results + RESULT_COUNT;
         array++) {
        if (!array->on_device)
            continue;
        const int64_t unused = array->ragged ? job->offsets[0] * array->element_bytes : 0;
        array->on_device = false;
        array->values = malloc((size_t)(unused + job_array_span(job, array)) + 1);
        if (!array->values)
            return FAIL_NO_MEMORY("a copy of a device array");
    }
    return copy_arrays(ctx, mirror, job, false);
}

optgpu_status optgpu_work_on_mirror(optgpu_context *ctx, const fit_job *job, bool with_data,
                                    mirrored_task *task, void *user, job_outcome *outcome) {
    const int count = job_array_count(job);
    job_array *arrays = calloc((size_t)count, sizeof *arrays);
    if (!arrays)
        return FAIL_NO_MEMORY("the fit");
    for (int k = 0; k < count; k++)
        arrays[k] = job->inputs[k];
    fit_job mirror = *job;
    job_place_arrays(&mirror, arrays);
    optgpu_status status = fill_mirror(ctx, &mirror, job, with_data);
    if (status == OPTGPU_OK)
        status = task(user, &mirror, outcome);
    if (status == OPTGPU_OK && !is_refused(job, &outcome->failures))
        status = copy_arrays(ctx, job, &mirror, true);
    for (int k = 0; k < count; k++)
        if (is_mirrored(&mirror, job, k))
            free(arrays[k].values);
    free(arrays);
    return status;
}
