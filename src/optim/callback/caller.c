#include "optim/callback/caller.h"

#include "optim/callback/request.h"

#include <string.h>

/* Threads do not split a fit into fewer rows than this. */
enum { FEWEST_ROWS_FOR_A_THREAD = 256 };

/* Neighbours in a list that have the same rows. */
typedef struct {
    int64_t first, count;
    int64_t skipped_rows, rows;
    int64_t packed_at; /* in reals; -1 if it writes straight to the list's arrays */
} call;

/* A list whose arrays are all where the callback wants them. */
typedef struct {
    const model_caller *caller;
    call_list list;
    const int64_t *fits;
    const void *parameters;
    void *packed;
} placed_list;

static bool has_flag(const model_caller *caller, optgpu_callback_flag flag) {
    return (caller->job->model->flags & (int)flag) != 0;
}

optgpu_status optgpu_caller_open(model_caller *caller, optgpu_context *ctx, const fit_job *job) {
    *caller = (model_caller){.ctx = ctx, .job = job};
    if (has_flag(caller, OPTGPU_DEVICE_ARRAYS))
        TRY(optgpu_context_get_stream(ctx, &caller->stream));
    caller->threads = has_flag(caller, OPTGPU_THREAD_SAFE) && !caller->stream ? job->cpu_threads : 1;
    return OPTGPU_OK;
}

void optgpu_caller_close(model_caller *caller) {
    free(caller->calls.memory);
    free(caller->packed.memory);
    free(caller->sent.memory);
    optgpu_free(caller->ctx, caller->on_gpu_inputs.memory);
    optgpu_free(caller->ctx, caller->on_gpu_packed.memory);
    optgpu_free(caller->ctx, caller->on_gpu_results.memory);
}

static optgpu_status reserve_on_gpu(const model_caller *caller, scratch *room, int64_t bytes) {
    if (bytes <= room->bytes)
        return OPTGPU_OK;
    TRY(optgpu_free(caller->ctx, room->memory));
    *room = (scratch){0};
    TRY(optgpu_malloc(caller->ctx, bytes, &room->memory));
    room->bytes = bytes;
    return OPTGPU_OK;
}

/* An upload waits for the stream, so the row blocks of one evaluation share it. */
static optgpu_status send_inputs(model_caller *caller, placed_list *placed) {
    const call_list *list = &placed->list;
    const int64_t real_bytes =
                      list->count * caller->job->model->parameter_count * type_bytes(caller->job->type),
                  index_bytes = list->count * (int64_t)sizeof *list->fits,
                  fits_at = round_up(real_bytes, sizeof *list->fits);
    char *sent = caller->sent.memory;
    if (caller->sent_count != list->count || memcmp(sent, list->parameters, (size_t)real_bytes) != 0 ||
        memcmp(sent + fits_at, list->fits, (size_t)index_bytes) != 0) {
        caller->sent_count = 0;
        TRY(reserve_scratch(&caller->sent, fits_at + index_bytes));
        TRY(reserve_on_gpu(caller, &caller->on_gpu_inputs, fits_at + index_bytes));
        sent = caller->sent.memory;
        memcpy(sent, list->parameters, (size_t)real_bytes);
        memcpy(sent + fits_at, list->fits, (size_t)index_bytes);
        TRY(optgpu_copy(caller->ctx, caller->on_gpu_inputs.memory, sent, fits_at + index_bytes));
        caller->sent_count = list->count;
    }
    placed->parameters = caller->on_gpu_inputs.memory;
    placed->fits = (const void *)((const char *)placed->parameters + fits_at);
    return OPTGPU_OK;
}

static int64_t wanted_rows(const model_caller *caller, const call_list *list, int64_t k) {
    return list->undefined[k] ? 0 : rows_within(caller->job, list->fits[k], list->first_row, list->rows);
}

/* Returns the number of calls, and the reals that they need for packing. */
static int64_t plan_calls(const model_caller *caller, const call_list *list, call *calls,
                          int64_t *packed_reals) {
    const int64_t most_fits = has_flag(caller, OPTGPU_MANY_FITS) ? divide_up(list->count, caller->threads) : 1,
                  parts = has_flag(caller, OPTGPU_ROW_BLOCKS) ? larger(caller->threads / list->count, 1) : 1,
                  columns = list->jacobian ? caller->job->model->parameter_count + 1 : 1;
    int64_t planned = 0;
    for (int64_t first = 0, count = 0; first < list->count; first += count) {
        const int64_t rows = wanted_rows(caller, list, first),
                      share = larger(divide_up(rows, parts), FEWEST_ROWS_FOR_A_THREAD);
        count = 1;
        while (count < smaller(most_fits, list->count - first) &&
               wanted_rows(caller, list, first + count) == rows)
            count++;
        for (int64_t skipped = 0; skipped < rows; skipped += share) {
            const int64_t part = smaller(share, rows - skipped);
            const bool is_packed = part < list->rows && count * columns > 1;
            calls[planned++] = (call){first, count, skipped, part, is_packed ? *packed_reals : -1};
            *packed_reals += is_packed ? count * columns * part : 0;
        }
    }
    return planned;
}

/* Where the model is undefined, the call is halved until the fits at fault are found. */
static void invoke(const placed_list *placed, call part, void *values, void *jacobian) {
    const fit_job *job = placed->caller->job;
    const int64_t n = job->model->parameter_count, half = part.count / 2;
    if (atomic_load(job->model_has_stopped))
        return;
    const optgpu_request request = {.fit_count = part.count,
                                    .host_fits = placed->list.fits + part.first,
                                    .fits = placed->fits + part.first,
                                    .first_row = placed->list.first_row + part.skipped_rows,
                                    .row_count = part.rows,
                                    .type = job->type,
                                    .stream = placed->caller->stream};
    const int result =
        job->model->evaluate(job->model->user, &request,
                             reals_from(job->type, placed->parameters, part.first * n), values, jacobian);
    if (result < 0) {
        atomic_store(job->model_has_stopped, true);
    } else if (result > 0 && half == 0) {
#pragma omp atomic write
        placed->list.undefined[part.first] = true;
    } else if (result > 0) {
        call front = part, back = part;
        front.count = half;
        back.first += half;
        back.count -= half;
        invoke(placed, front, values, jacobian);
        invoke(placed, back, reals_from(job->type, values, half * part.rows),
               reals_from(job->type, jacobian, half * part.rows * n));
    }
}

/* Gives packed columns the list's pitch. */
static optgpu_status spread(const placed_list *placed, void *to, const void *from, int64_t rows,
                            int64_t columns) {
    const optgpu_type type = placed->caller->job->type;
    for (int64_t j = 0; to && j < columns; j++) {
        void *target = reals_from(type, to, j * placed->list.rows);
        if (placed->caller->stream)
            TRY(optgpu_copy(placed->caller->ctx, target, reals_from(type, from, j * rows),
                            rows * type_bytes(type)));
        else
            memcpy(target, reals_from(type, from, j * rows), (size_t)(rows * type_bytes(type)));
    }
    return OPTGPU_OK;
}

static optgpu_status make_call(const placed_list *placed, call part) {
    const call_list *list = &placed->list;
    const optgpu_type type = placed->caller->job->type;
    const int64_t n = placed->caller->job->model->parameter_count;
    void *values = reals_from(type, list->values, part.first * list->rows + part.skipped_rows),
         *jacobian = reals_from(type, list->jacobian, part.first * list->rows * n + part.skipped_rows);
    if (part.packed_at < 0) {
        invoke(placed, part, values, jacobian);
        return OPTGPU_OK;
    }
    void *packed_values = reals_from(type, placed->packed, part.packed_at),
         *packed_jacobian = reals_from(type, packed_values, part.count * part.rows);
    invoke(placed, part, packed_values, jacobian ? packed_jacobian : NULL);
    TRY(spread(placed, values, packed_values, part.rows, part.count));
    return spread(placed, jacobian, packed_jacobian, part.rows, part.count * n);
}

static optgpu_status make_calls(model_caller *caller, placed_list *placed) {
    TRY(reserve_scratch(&caller->calls, larger(placed->list.count, caller->threads) * (int64_t)sizeof(call)));
    call *calls = caller->calls.memory;
    int64_t packed_reals = 0;
    const int64_t count = plan_calls(caller, &placed->list, calls, &packed_reals),
                  packed_bytes = packed_reals * type_bytes(caller->job->type);
    TRY(caller->stream ? reserve_on_gpu(caller, &caller->on_gpu_packed, packed_bytes)
                       : reserve_scratch(&caller->packed, packed_bytes));
    placed->packed = caller->stream ? caller->on_gpu_packed.memory : caller->packed.memory;
    if (caller->threads > 1 && count > 1) {
        /* Calls on host arrays cannot fail. */
#pragma omp parallel for num_threads(caller->threads) schedule(guided)
        for (int64_t k = 0; k < count; k++)
            (void)make_call(placed, calls[k]);
    } else {
        for (int64_t k = 0; k < count; k++)
            TRY(make_call(placed, calls[k]));
    }
    return atomic_load(caller->job->model_has_stopped)
               ? FAIL(OPTGPU_CANCELLED, "the model's callback asked to stop")
               : OPTGPU_OK;
}

optgpu_status optgpu_call_model(model_caller *caller, const call_list *list) {
    placed_list placed = {caller, *list, list->fits, list->parameters, NULL};
    if (list->count == 0)
        return OPTGPU_OK;
    if (caller->stream)
        TRY(send_inputs(caller, &placed));
    if (!caller->stream || list->on_device)
        return make_calls(caller, &placed);

    const int64_t value_bytes = list->count * list->rows * type_bytes(caller->job->type),
                  jacobian_bytes = list->jacobian ? value_bytes * caller->job->model->parameter_count : 0;
    TRY(reserve_on_gpu(caller, &caller->on_gpu_results, value_bytes + jacobian_bytes));
    placed.list.values = caller->on_gpu_results.memory;
    placed.list.jacobian = list->jacobian ? (char *)placed.list.values + value_bytes : NULL;
    TRY(make_calls(caller, &placed));
    TRY(optgpu_copy(caller->ctx, list->values, placed.list.values, value_bytes));
    return optgpu_copy(caller->ctx, list->jacobian, placed.list.jacobian, jacobian_bytes);
}
