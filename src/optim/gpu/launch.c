#include "optim/gpu/launch.h"

#include "core/error.h"
#include "gpu/pipeline.h"
#include "optim/kernel/arguments.h"

#include <stdlib.h>

typedef struct {
    failure_tally tally;
    input_location inputs[];
} control_block;

typedef struct {
    const fit_job *job;
    const kernel_shape *shape;
    void *kernel;
    fit_failures *failures;
} gpu_run;

static int64_t address_of(const void *device_memory) { return (int64_t)(intptr_t)device_memory; }

static input_location locate_input(const fit_job *job, const pipeline_chunk *chunk, int k) {
    return (input_location){address_of(optgpu_chunk_address(chunk, k)),
                            optgpu_device_stride_bytes(&chunk->owner->arrays[k]) / type_bytes(job->type)};
}

static void prepare_chunk(void *user, const pipeline_chunk *chunk, void *control) {
    const fit_job *job = ((const gpu_run *)user)->job;
    control_block *block = control;
    block->tally = (failure_tally){0, INT32_MAX};
    for (int k = 0; k < job->input_count; k++)
        block->inputs[k] = locate_input(job, chunk, k);
}

static optgpu_status launch_chunk(void *user, const pipeline_chunk *chunk, void *device_control) {
    const gpu_run *run = user;
    const fit_job *job = run->job;
    int64_t results[RESULT_COUNT];
    for (int k = 0; k < RESULT_COUNT; k++)
        results[k] = address_of(optgpu_chunk_address(chunk, job->input_count + k));
    fit_arguments arguments = {.fits = chunk->count,
                               .points = job->points,
                               .tally = address_of(device_control),
                               .inputs = address_of(device_control) + (int64_t)offsetof(control_block, inputs),
                               .parameters = results[RESULT_PARAMETERS],
                               .states = results[OPTGPU_OUT_STATE],
                               .iterations = results[OPTGPU_OUT_ITERATIONS],
                               .ranks = results[OPTGPU_OUT_RANK],
                               .costs = results[OPTGPU_OUT_COST],
                               .errors = results[OPTGPU_OUT_STDERR],
                               .refuses_invalid_data = job->fits == 1,
                               .settings = job->settings};
    for (int k = 0; k < smaller(job->input_count, DIRECT_INPUTS); k++)
        arguments.direct_inputs[k] = locate_input(job, chunk, k);
    const gpu_session *gpu = chunk->owner->session;
    const int threads = run->shape->group_threads;
    const kernel_launch request = {run->kernel, divide_up(chunk->count, threads / run->shape->team), threads,
                                   &arguments, sizeof arguments};
    return gpu->backend->launch(gpu->device, chunk->stream, &request);
}

static bool collect_chunk(void *user, const pipeline_chunk *chunk, const void *control) {
    const gpu_run *run = user;
    const failure_tally tally = ((const control_block *)control)->tally;
    add_failures(run->failures, (fit_failures){tally.count, chunk->first + tally.first / FAILURE_STATES,
                                               tally.first % FAILURE_STATES});
    return !is_refused(run->job, run->failures);
}

static optgpu_status run_batch(gpu_session *gpu, const fit_job *job, pipeline_array *arrays,
                               fit_kernel_source *source, fit_failures *failures) {
    gpu_run run = {.job = job, .shape = &source->shape, .failures = failures};
    pipeline batch = {.session = gpu,
                      .items = job->fits,
                      .array_count = job_array_count(job),
                      .arrays = arrays,
                      .host_threads = job->cpu_threads,
                      .fewest_items_per_chunk = 2 * gpu->description.compute_units,
                      .most_items_per_chunk = INT32_MAX / FAILURE_STATES,
                      .control_bytes =
                          (int64_t)sizeof(control_block) + job->input_count * (int64_t)sizeof(input_location),
                      .user = &run,
                      .prepare = prepare_chunk,
                      .launch = launch_chunk,
                      .collect = collect_chunk};
    optgpu_pipeline_plan(&batch);
    const kernel_shape shape = optgpu_choose_shape(job, batch.items_per_chunk, &gpu->description);
    TRY(optgpu_write_kernel_source(job, &shape, source));
    TRY(optgpu_session_kernel(gpu, source->text, "fit_batch", &run.kernel));
    return optgpu_pipeline_run(&batch);
}

optgpu_status optgpu_fit_on_gpu(gpu_session *gpu, const fit_job *job, fit_kernel_source *source,
                                fit_failures *failures) {
    if (!session_computes_in(gpu, job->type))
        return FAIL(OPTGPU_UNSUPPORTED, "%s has no fp64; use OPTGPU_F32, or the device \"cpu\" or \"auto\"",
                    gpu->description.name);
    if (job->threads_per_fit > gpu->description.largest_group)
        return FAIL(OPTGPU_UNSUPPORTED, "OPTGPU_THREADS_PER_FIT is %d, but %s has groups of at most %" PRId64,
                    job->threads_per_fit, gpu->description.name, gpu->description.largest_group);
    if (job->model->parameter_count > MOST_KERNEL_PARAMETERS)
        return FAIL(
            OPTGPU_UNSUPPORTED,
            "a GPU fits at most %d parameters, and this model has %d; use the device \"cpu\" or \"auto\"",
            MOST_KERNEL_PARAMETERS, job->model->parameter_count);
    pipeline_array *arrays = calloc((size_t)job_array_count(job), sizeof *arrays);
    if (!arrays)
        return FAIL_NO_MEMORY("the fit");
    for (int k = 0; k < job_array_count(job); k++) {
        const job_array *array = &job->inputs[k];
        const array_flow result_flow = array == &job->results[RESULT_PARAMETERS] ? FLOW_BOTH : FLOW_OUT;
        arrays[k] = (pipeline_array){.base = array->values,
                                     .item_bytes = array->elements * array->element_bytes,
                                     .stride_bytes = array->stride * array->element_bytes,
                                     .flow = k < job->input_count ? FLOW_IN : result_flow,
                                     .on_device = array->on_device};
    }
    const optgpu_status status = run_batch(gpu, job, arrays, source, failures);
    free(arrays);
    return status;
}
