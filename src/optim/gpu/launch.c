#include "optim/gpu/launch.h"

#include "core/error.h"
#include "optim/gpu/schedule.h"
#include "optim/gpu/stepwise.h"
#include "optim/large/budget.h"
#include "optim/pacing.h"

#include <stdlib.h>

enum {
    /* The points that a compute unit gets between two progress reports, at least. */
    LEAST_CHUNK_POINTS = 16384,
    /* Each thread that writes values repeats the work that depends on the parameters alone. */
    VALUES_PER_THREAD = 8
};

static optgpu_status launch_values(void *user, const pipeline_chunk *chunk, void *device_control) {
    fit_arguments arguments = optgpu_chunk_arguments(chunk, device_control);
    const int64_t points = job_mean_points(((const gpu_batch *)user)->job);
    while ((int64_t)VALUES_PER_THREAD << arguments.threads_per_fit_log2 < points)
        arguments.threads_per_fit_log2++;
    return optgpu_launch_on_chunk(chunk, &arguments);
}

static optgpu_status launch_fits(void *user, const pipeline_chunk *chunk, void *device_control) {
    const gpu_batch *batch = user;
    fit_arguments arguments = optgpu_chunk_arguments(chunk, device_control);
    arguments.deferred = integer_address(batch->deferred);
    arguments.fits = batch->deferred_count > 0 ? batch->deferred_count : chunk->count;
    const device_description *device = &chunk->owner->session->description;
    arguments.refills = optgpu_refills_teams(&batch->shape, arguments.fits, device);
    arguments.patience = optgpu_patience(batch->job, batch->shape.team, device);
    return optgpu_launch_on_chunk(chunk, &arguments);
}

static bool collect_fits(void *user, const pipeline_chunk *chunk, const void *control) {
    gpu_batch *batch = user;
    job_outcome *outcome = batch->outcome;
    const launch_tally tally = ((const control_block *)control)->tally;
    add_failures(&outcome->failures,
                 (fit_failures){tally.failures, chunk->first + tally.first_failure / FAILURE_STATES,
                                tally.first_failure % FAILURE_STATES});
    batch->deferred_count = tally.deferred;
    outcome->begun = chunk->first + chunk->count;
    if (!optgpu_reports_iterations(batch->job))
        optgpu_report_chunk(batch->job, outcome, outcome->begun);
    return !is_refused(batch->job, &outcome->failures);
}

static optgpu_status run_kernel(gpu_batch *batch, fit_kernel_source *source, const char *entry) {
    TRY(optgpu_write_kernel_source(batch->job, &batch->shape, source));
    TRY(optgpu_session_kernel(batch->chunks.session, source->text, entry, &batch->kernel));
    return optgpu_pipeline_run(&batch->chunks);
}

/* For a batch of one chunk. The full kernel, which begins deferred fits anew, is compiled only for them. */
static optgpu_status run_plain_steps_first(gpu_batch *batch, fit_kernel_sources *sources) {
    const fit_job *job = batch->job;
    gpu_session *gpu = batch->chunks.session;
    TRY(optgpu_pool_take(&gpu->pool, job->fits * (int64_t)sizeof(int32_t), &batch->deferred));
    batch->shape = optgpu_choose_shape(job, job->fits, true, &gpu->description);
    optgpu_status status = run_kernel(batch, &sources->plain, "fit_batch");
    if (status == OPTGPU_OK && batch->deferred_count > 0) {
        batch->shape = optgpu_shape_for_deferred(job, batch->deferred_count, &gpu->description);
        status = run_kernel(batch, &sources->full, "fit_batch");
    }
    optgpu_pool_give_back(&gpu->pool, batch->deferred);
    return status;
}

static optgpu_status run_fits(gpu_batch *batch, fit_kernel_sources *sources) {
    const fit_job *job = batch->job;
    pipeline *chunks = &batch->chunks;
    const device_description *device = &chunks->session->description;
    const int64_t per_report = larger(optgpu_fits_per_report(job, device->compute_units * LEAST_CHUNK_POINTS),
                                      chunks->fewest_items_per_chunk);
    chunks->most_items_per_chunk = smaller(chunks->most_items_per_chunk, per_report);
    chunks->launch = optgpu_reports_iterations(job) ? optgpu_launch_stepwise : launch_fits;
    chunks->collect = collect_fits;
    optgpu_pipeline_plan(chunks);
    batch->shape = optgpu_choose_shape(job, chunks->items_per_chunk, false, device);
    if (chunks->items_per_chunk == job->fits && optgpu_tries_plain_steps(job, &batch->shape, device))
        return run_plain_steps_first(batch, sources);
    return run_kernel(batch, &sources->full, "fit_batch");
}

optgpu_status optgpu_fit_on_gpu(gpu_session *gpu, const fit_job *job, fit_kernel_sources *sources,
                                job_outcome *outcome) {
    if (job->threads_per_fit > gpu->description.largest_group)
        return FAIL(OPTGPU_UNSUPPORTED, "OPTGPU_THREADS_PER_FIT is %d, but %s has groups of at most %" PRId64,
                    job->threads_per_fit, gpu->description.name, gpu->description.largest_group);
    gpu_batch batch;
    TRY(optgpu_batch_open(&batch, gpu, job, outcome));
    const optgpu_status status = run_fits(&batch, sources);
    free(batch.chunks.arrays);
    return status;
}

static optgpu_status evaluate_whole_fits(gpu_session *gpu, const fit_job *job, fit_kernel_source *source) {
    gpu_batch batch;
    job_outcome outcome = {0};
    TRY(optgpu_batch_open(&batch, gpu, job, &outcome));
    batch.chunks.launch = launch_values;
    optgpu_pipeline_plan(&batch.chunks);
    batch.shape = optgpu_values_shape(job, &gpu->description);
    const optgpu_status status = run_kernel(&batch, source, "evaluate_batch");
    free(batch.chunks.arrays);
    return status;
}

/* `part` has room for the job's arrays. */
static optgpu_status evaluate_rows(gpu_session *gpu, const fit_job *job, fit_job *part, int64_t fit,
                                   int64_t first_row, fit_kernel_source *source) {
    for (int k = 0; k < job_array_count(job); k++) {
        job_array *array = &part->inputs[k];
        *array = job->inputs[k];
        array->values = array == &part->limits[LIMIT_OFFSETS] ? NULL : job_array_at(job, array, fit);
        array->ragged = false;
        if (k < job->input_count || array == &part->results[OPTGPU_OUT_RESIDUALS]) {
            array->values += first_row * array->element_bytes;
            array->elements = array->stride = part->points;
        }
    }
    return evaluate_whole_fits(gpu, part, source);
}

optgpu_status optgpu_evaluate_on_gpu(gpu_session *gpu, const fit_job *job, fit_kernel_source *source) {
    const int64_t most_rows = larger(most_points_in_pipeline(job, &gpu->description), FEWEST_ROWS_AT_ONCE);
    if (job->points <= most_rows)
        return evaluate_whole_fits(gpu, job, source);
    job_array *arrays = calloc((size_t)job_array_count(job), sizeof *arrays);
    if (!arrays)
        return FAIL_NO_MEMORY("evaluating the model");
    fit_job part = *job;
    part.fits = 1;
    part.offsets = NULL;
    job_place_arrays(&part, arrays);
    optgpu_status status = OPTGPU_OK;
    for (int64_t fit = 0; fit < job->fits; fit++) {
        for (int64_t row = 0; row < job_points_of(job, fit) && status == OPTGPU_OK; row += most_rows) {
            part.points = smaller(most_rows, job_points_of(job, fit) - row);
            status = evaluate_rows(gpu, job, &part, fit, row, source);
        }
    }
    free(arrays);
    return status;
}
