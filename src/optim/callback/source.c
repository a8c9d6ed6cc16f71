#include "optim/callback/source.h"

#include "optim/callback/caller.h"

#include <string.h>

typedef struct {
    row_source rows;
    model_caller caller;
    scratch fits, parameters;
} callback_rows;

static optgpu_status fill(row_source *self, const row_block *block) {
    callback_rows *source = (callback_rows *)self;
    const fit_job *job = source->caller.job;
    const int64_t bytes = job->model->parameter_count * type_bytes(job->type);
    TRY(reserve_scratch(&source->fits, block->count * (int64_t)sizeof(int64_t)));
    TRY(reserve_scratch(&source->parameters, block->count * bytes));
    int64_t *fits = source->fits.memory;
    char *parameters = source->parameters.memory;
    for (int64_t k = 0; k < block->count; k++) {
        fits[k] = block->requests[k].fit;
        memcpy(parameters + k * bytes, block->requests[k].parameters, (size_t)bytes);
    }
    const call_list list = {.count = block->count,
                            .fits = fits,
                            .parameters = parameters,
                            .undefined = block->undefined,
                            .first_row = block->first_row,
                            .rows = block->rows,
                            .values = block->values,
                            .jacobian = block->jacobian,
                            .on_device = self->on_device};
    return optgpu_call_model(&source->caller, &list);
}

static void close_rows(row_source *self) {
    callback_rows *source = (callback_rows *)self;
    optgpu_caller_close(&source->caller);
    free(source->fits.memory);
    free(source->parameters.memory);
    free(source);
}

optgpu_status optgpu_open_callback_rows(row_source **rows, optgpu_context *ctx, gpu_session *gpu,
                                        const fit_job *job) {
    const int flags = job->model->flags;
    if (!(flags & OPTGPU_HAS_JACOBIAN))
        return FAIL(OPTGPU_UNSUPPORTED, "a callback needs OPTGPU_HAS_JACOBIAN");
    model_caller caller;
    TRY(optgpu_caller_open(&caller, ctx, job));
    callback_rows *source = calloc(1, sizeof *source);
    if (!source)
        return FAIL_NO_MEMORY("the fit");
    source->caller = caller;
    source->rows = (row_source){.on_device = gpu && caller.stream && (flags & OPTGPU_HAS_JACOBIAN),
                                .needs_all_rows = !(flags & OPTGPU_ROW_BLOCKS),
                                .fill = fill,
                                .close = close_rows};
    *rows = &source->rows;
    return OPTGPU_OK;
}
