#include "optim/gpu/batch.h"

#include "core/error.h"

#include <stdlib.h>

enum { MOST_GROUPS_IN_A_UNIT = 16 };

static int location_count(const fit_job *job) { return job->input_count + job->model->table_count; }

static input_location locate(const pipeline_chunk *chunk, const job_array *array) {
    const fit_job *job = ((const gpu_batch *)chunk->owner->user)->job;
    const int k = (int)(array - job->inputs);
    const bool is_table = array >= job->tables && array < job->limits;
    const int64_t stride = optgpu_device_stride_bytes(&chunk->owner->arrays[k]) / array->element_bytes;
    return (input_location){optgpu_chunk_address(chunk, k), is_table ? array->elements : stride};
}

static void prepare_chunk(void *user, const pipeline_chunk *chunk, void *control) {
    const fit_job *job = ((const gpu_batch *)user)->job;
    control_block *block = control;
    block->tally = (launch_tally){.first_failure = INT32_MAX};
    for (int k = 0; k < location_count(job); k++)
        block->inputs[k] = locate(chunk, &job->inputs[k]);
}

static pipeline_array in_pipeline(const fit_job *job, const job_array *array) {
    /* Each fit's end is the next one's beginning. */
    const bool is_offsets = array == &job->limits[LIMIT_OFFSETS];
    const bool by_element = array->ragged || is_offsets;
    return (pipeline_array){.base = array->values,
                            .item_bytes = (by_element ? 1 : array->elements) * array->element_bytes,
                            .stride_bytes = (by_element ? 1 : array->stride) * array->element_bytes,
                            .flow = !array->is_written ? FLOW_IN
                                    : array->is_read   ? FLOW_BOTH
                                                       : FLOW_OUT,
                            .on_device = array->on_device,
                            .ragged = array->ragged,
                            .extra_bytes = is_offsets ? array->element_bytes : 0};
}

optgpu_status optgpu_batch_open(gpu_batch *batch, gpu_session *gpu, const fit_job *job, job_outcome *outcome) {
    *batch = (gpu_batch){.job = job, .outcome = outcome};
    TRY(optgpu_session_check_type(gpu, job->type));
    pipeline_array *arrays = calloc((size_t)job_array_count(job), sizeof *arrays);
    if (!arrays)
        return FAIL_NO_MEMORY("the fit");
    for (int k = 0; k < job_array_count(job); k++)
        arrays[k] = in_pipeline(job, &job->inputs[k]);
    batch->chunks = (pipeline){.session = gpu,
                               .items = job->fits,
                               .offsets = job->offsets,
                               .array_count = job_array_count(job),
                               .arrays = arrays,
                               .host_threads = job->cpu_threads,
                               .fewest_items_per_chunk = 2 * gpu->description.compute_units,
                               .most_items_per_chunk = INT32_MAX / FAILURE_STATES,
                               .most_buffer_bytes = job->device_memory_limit / TRANSFER_SLOTS,
                               .control_bytes = (int64_t)sizeof(control_block) +
                                                location_count(job) * (int64_t)sizeof(input_location),
                               .user = batch,
                               .prepare = prepare_chunk,
                               .stopped = &outcome->cancelled};
    return OPTGPU_OK;
}

fit_arguments optgpu_chunk_arguments(const pipeline_chunk *chunk, void *device_control) {
    const fit_job *job = ((const gpu_batch *)chunk->owner->user)->job;
    const int64_t control = integer_address(device_control);
    int64_t results[RESULT_COUNT];
    for (int k = 0; k < RESULT_COUNT; k++)
        results[k] = locate(chunk, &job->results[k]).address;
    fit_arguments arguments = {.fits = chunk->count,
                               .points = job->points,
                               .tally = control,
                               .inputs = control + (int64_t)offsetof(control_block, inputs),
                               .lower = locate(chunk, &job->limits[LIMIT_LOWER]),
                               .upper = locate(chunk, &job->limits[LIMIT_UPPER]),
                               .fixed = locate(chunk, &job->limits[LIMIT_FIXED]),
                               .offsets = locate(chunk, &job->limits[LIMIT_OFFSETS]).address,
                               .parameters = results[RESULT_PARAMETERS],
                               .states = results[OPTGPU_OUT_STATE],
                               .iterations = results[OPTGPU_OUT_ITERATIONS],
                               .ranks = results[OPTGPU_OUT_RANK],
                               .costs = results[OPTGPU_OUT_COST],
                               .freedoms = results[OPTGPU_OUT_FREEDOM],
                               .errors = results[OPTGPU_OUT_STDERR],
                               .covariances = results[OPTGPU_OUT_COVARIANCE],
                               .parameter_states = results[OPTGPU_OUT_PARAMETER_STATE],
                               .values = results[OPTGPU_OUT_RESIDUALS],
                               .loss_scale = job->type == OPTGPU_F64
                                                 ? (any_real){.f64 = job->loss_scale}
                                                 : (any_real){.f32 = (float)job->loss_scale},
                               .refuses_invalid_data = job->fits == 1,
                               .settings = job->settings};
    for (int k = 0; k < smaller(location_count(job), DIRECT_INPUTS); k++)
        arguments.direct_inputs[k] = locate(chunk, &job->inputs[k]);
    return arguments;
}

optgpu_status optgpu_launch_on_chunk(const pipeline_chunk *chunk, fit_arguments *arguments) {
    const gpu_batch *batch = chunk->owner->user;
    const gpu_session *gpu = chunk->owner->session;
    const int64_t team =
        batch->shape.role == ROLE_FIT ? batch->shape.team : (int64_t)1 << arguments->threads_per_fit_log2;
    const int64_t groups = divide_up(arguments->fits * team, batch->shape.group_threads);
    const int64_t most_groups =
        arguments->refills ? gpu->description.compute_units * MOST_GROUPS_IN_A_UNIT : groups;
    const kernel_launch request = {batch->kernel, smaller(groups, most_groups), batch->shape.group_threads,
                                   arguments, sizeof *arguments};
    return gpu->backend->launch(gpu->device, chunk->stream, &request);
}
