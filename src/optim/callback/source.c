#include "optim/callback/source.h"

#include "optim/callback/differences.h"

#include <math.h>
#include <string.h>

typedef struct {
    row_source rows;
    model_caller caller;
    scratch fits, parameters;
    difference_scratch differences;

    /* An evaluator may ask for the values first, to spare a rejected step its differences. */
    call_list remembered;
    scratch remembered_values;
} callback_rows;

static size_t bytes_of(const callback_rows *source, int64_t reals) {
    return (size_t)(reals * type_bytes(source->caller.job->type));
}

/* Returns whether it had those of every request. Their order is the same. */
static bool recall_values(const callback_rows *source, const row_block *block) {
    const call_list *known = &source->remembered;
    const optgpu_type type = source->caller.job->type;
    const int64_t n = source->caller.job->model->parameter_count;
    if (known->first_row != block->first_row || known->rows != block->rows)
        return false;
    for (int64_t k = 0, at = 0; k < block->count; k++) {
        const evaluation *request = &block->requests[k];
        while (at < known->count && known->fits[at] != request->fit)
            at++;
        if (at == known->count ||
            memcmp(reals_from(type, known->parameters, at * n), request->parameters, bytes_of(source, n)) != 0)
            return false;
        memcpy(reals_from(type, block->values, k * block->rows),
               reals_from(type, known->values, at * block->rows), bytes_of(source, block->rows));
    }
    return true;
}

static optgpu_status remember_values(callback_rows *source, const call_list *list) {
    const size_t bytes = bytes_of(source, list->count * list->rows);
    TRY(reserve_scratch(&source->remembered_values, (int64_t)bytes));
    source->remembered = *list;
    source->remembered.values = memcpy(source->remembered_values.memory, list->values, bytes);
    int64_t *fits = source->fits.memory;
    for (int64_t k = 0; k < list->count; k++)
        fits[k] = list->undefined[k] ? -1 : fits[k];
    return OPTGPU_OK;
}

static optgpu_status call_for_block(callback_rows *source, const row_block *block) {
    const fit_job *job = source->caller.job;
    const int64_t n = job->model->parameter_count;
    source->remembered = (call_list){0};
    TRY(reserve_scratch(&source->fits, block->count * (int64_t)sizeof(int64_t)));
    TRY(reserve_scratch(&source->parameters, (int64_t)bytes_of(source, block->count * n)));
    int64_t *fits = source->fits.memory;
    for (int64_t k = 0; k < block->count; k++) {
        fits[k] = block->requests[k].fit;
        memcpy(reals_from(job->type, source->parameters.memory, k * n), block->requests[k].parameters,
               bytes_of(source, n));
    }
    const call_list list = {.count = block->count,
                            .fits = fits,
                            .parameters = source->parameters.memory,
                            .undefined = block->undefined,
                            .first_row = block->first_row,
                            .rows = block->rows,
                            .values = block->values,
                            .jacobian = job_takes_differences(job) ? NULL : block->jacobian,
                            .on_device = source->rows.on_device};
    TRY(optgpu_call_model(&source->caller, &list));
    return job_takes_differences(job) && !block->jacobian ? remember_values(source, &list) : OPTGPU_OK;
}

static optgpu_status fill(row_source *self, const row_block *block) {
    callback_rows *source = (callback_rows *)self;
    if (!block->jacobian || !job_takes_differences(source->caller.job))
        return call_for_block(source, block);
    if (!recall_values(source, block))
        TRY(call_for_block(source, block));
    return optgpu_take_differences(&source->caller, &source->differences, block);
}

static void close_rows(row_source *self) {
    callback_rows *source = (callback_rows *)self;
    optgpu_caller_close(&source->caller);
    optgpu_release_differences(&source->differences);
    free(source->fits.memory);
    free(source->parameters.memory);
    free(source->remembered_values.memory);
    free(source);
}

optgpu_status optgpu_open_callback_rows(row_source **rows, optgpu_context *ctx, gpu_session *gpu,
                                        const fit_job *job) {
    model_caller caller;
    TRY(optgpu_caller_open(&caller, ctx, job));
    callback_rows *source = calloc(1, sizeof *source);
    if (!source)
        return FAIL_NO_MEMORY("the fit");
    source->caller = caller;
    source->rows = (row_source){.on_device = gpu && caller.stream && !job_takes_differences(job),
                                .needs_all_rows = !(job->model->flags & OPTGPU_ROW_BLOCKS),
                                .jacobian_error = job_takes_differences(job) ? sqrt(job->model_precision) : 0,
                                .fill = fill,
                                .close = close_rows};
    *rows = &source->rows;
    return OPTGPU_OK;
}
