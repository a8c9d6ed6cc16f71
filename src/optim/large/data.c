#include "optim/large/data.h"

#include "core/error.h"
#include "gpu/staging.h"

#include <math.h>
#include <string.h>

enum { COPY_ALIGNMENT = 256 };

/* The same rows of several fits, which lie `rows` apart on the device. */
typedef struct {
    const fit_job *job;
    const job_array *array;
    const evaluation *requests; /* NULL for the fits in their order, */
    int64_t first_fit;          /* from this one on */
    int64_t first_row, rows;
} row_selection;

static int64_t fit_of(const row_selection *chosen, int64_t item) {
    return chosen->requests ? chosen->requests[item].fit : chosen->first_fit + item;
}

static int64_t rows_present(const row_selection *chosen, int64_t item) {
    return clamped(job_points_of(chosen->job, fit_of(chosen, item)) - chosen->first_row, 0, chosen->rows);
}

static const char *first_chosen(const row_selection *chosen, int64_t item) {
    const char *begin = job_array_at(chosen->job, chosen->array, fit_of(chosen, item));
    return begin + chosen->first_row * chosen->array->element_bytes;
}

static void pack_rows(const void *user, bool to_device, char *pinned, int64_t offset, int64_t bytes) {
    (void)to_device;
    const row_selection *chosen = user;
    const int64_t size = chosen->array->element_bytes, pitch = chosen->rows * size;
    for (int64_t done = 0; done < bytes;) {
        const int64_t item = (offset + done) / pitch, skipped = (offset + done) % pitch;
        const int64_t length = smaller(pitch - skipped, bytes - done);
        const int64_t present = smaller(rows_present(chosen, item) * size - skipped, length);
        if (present > 0)
            memcpy(pinned + done, first_chosen(chosen, item) + skipped, (size_t)present);
        done += length;
    }
}

/* The copy of any other array leaves out the gaps between its fits. */
static bool is_contiguous(const job_array *array) { return array->ragged || array->stride == 0; }

static int64_t whole_bytes(const fit_job *job, const job_array *array) {
    return is_contiguous(array) ? job_array_span(job, array) : job->fits * job->points * array->element_bytes;
}

static int64_t room_for(const device_data *data, const job_array *array) {
    const int64_t bytes =
        data->window ? data->window * array->element_bytes : whole_bytes(data->work->job, array);
    return array->on_device ? 0 : round_up(bytes, COPY_ALIGNMENT);
}

static int64_t room_for_inputs(const device_data *data) {
    int64_t bytes = 0;
    for (int k = 0; k < data->work->job->input_count; k++)
        bytes += room_for(data, &data->work->job->inputs[k]);
    return bytes;
}

static optgpu_status upload_contiguous(const large_work *work, const job_array *array, char *copy) {
    return optgpu_upload(work->gpu, copy, job_array_span(work->job, array), optgpu_pack_contiguous,
                         job_array_at(work->job, array, 0));
}

static optgpu_status upload_inputs(const device_data *data) {
    const fit_job *job = data->work->job;
    char *copy = data->copies;
    for (const job_array *array = job->inputs; array < job->inputs + job->input_count; array++) {
        const row_selection all = {job, array, .rows = job->points};
        if (room_for(data, array) > 0)
            TRY(is_contiguous(array)
                    ? upload_contiguous(data->work, array, copy)
                    : optgpu_upload(data->work->gpu, copy, whole_bytes(job, array), pack_rows, &all));
        copy += room_for(data, array);
    }
    return OPTGPU_OK;
}

static int64_t room_for_table(const job_array *table) {
    return table->on_device ? 0 : round_up(table->elements * table->element_bytes, COPY_ALIGNMENT);
}

/* Their locations come first, then the copies. */
static optgpu_status upload_tables(device_data *data) {
    const fit_job *job = data->work->job;
    const int count = job->model->table_count;
    const int64_t list_bytes = round_up(count * (int64_t)sizeof(input_location), COPY_ALIGNMENT);
    if (count == 0)
        return OPTGPU_OK;
    int64_t bytes = list_bytes;
    for (int k = 0; k < count; k++)
        bytes += room_for_table(&job->tables[k]);
    char *list = NULL;
    TRY(optgpu_large_take(data->work, MEMORY_PINNED, list_bytes, &list));
    TRY(optgpu_large_take(data->work, MEMORY_DEVICE, bytes, &data->tables));
    char *copy = data->tables + list_bytes;
    for (int k = 0; k < count; k++) {
        const job_array *table = &job->tables[k];
        if (!table->on_device)
            TRY(upload_contiguous(data->work, table, copy));
        ((input_location *)list)[k] =
            (input_location){integer_address(table->on_device ? table->values : copy), table->elements};
        copy += room_for_table(table);
    }
    return queue_copy(data->work, data->tables, list, list_bytes);
}

static int64_t located_bytes(const fit_job *job, int64_t items) {
    return items * (job->input_count + 1) * (int64_t)sizeof(int64_t);
}

optgpu_status optgpu_data_open(device_data *data, large_work *work, int64_t most_items, int64_t most_bytes,
                               int64_t window) {
    *data = (device_data){.work = work};
    TRY(optgpu_large_take(work, MEMORY_DEVICE, located_bytes(work->job, most_items), &data->located));
    TRY(optgpu_large_take(work, MEMORY_PINNED, located_bytes(work->job, most_items), &data->located_on_host));
    TRY(optgpu_large_take(work, MEMORY_PINNED,
                          optgpu_most_stretches(work, most_items) * (int64_t)sizeof(stretch_survey),
                          &data->surveys));
    TRY(upload_tables(data));
    if (room_for_inputs(data) <= most_bytes &&
        optgpu_large_take(work, MEMORY_DEVICE, room_for_inputs(data), &data->copies) == OPTGPU_OK)
        return upload_inputs(data);
    data->window = window;
    return optgpu_large_take(work, MEMORY_DEVICE, room_for_inputs(data), &data->copies);
}

int64_t optgpu_data_most_rows(const device_data *data, int64_t items) {
    return smaller(optgpu_most_rows_for_sums(data->work, items),
                   data->window ? data->window / items : INT64_MAX);
}

/* `copy` is the array's part of the copies. */
static const char *device_address(const device_data *data, const row_selection *chosen, const char *copy,
                                  int64_t item) {
    const job_array *array = chosen->array;
    if (array->on_device)
        return first_chosen(chosen, item);
    if (data->window)
        return copy + item * chosen->rows * array->element_bytes;
    if (is_contiguous(array))
        return copy + (first_chosen(chosen, item) - (const char *)job_array_at(chosen->job, array, 0));
    return copy + (fit_of(chosen, item) * chosen->job->points + chosen->first_row) * array->element_bytes;
}

static optgpu_status fetch(device_data *data, row_selection chosen, stretch_arguments *arguments) {
    const fit_job *job = chosen.job;
    const int64_t items = arguments->items, pitch = job->input_count + 1;
    int64_t *located = (int64_t *)data->located_on_host;
    /* The previous list may still be in transit. */
    TRY(optgpu_session_wait(data->work->gpu));
    for (int64_t item = 0; item < items; item++)
        located[item * pitch] = rows_present(&chosen, item);
    char *copy = data->copies;
    for (int k = 0; k < job->input_count; k++) {
        chosen.array = &job->inputs[k];
        if (data->window && !chosen.array->on_device)
            TRY(optgpu_upload(data->work->gpu, copy, items * chosen.rows * chosen.array->element_bytes,
                              pack_rows, &chosen));
        for (int64_t item = 0; item < items; item++)
            located[item * pitch + k + 1] =
                located[item * pitch] > 0 ? integer_address(device_address(data, &chosen, copy, item)) : 0;
        copy += room_for(data, chosen.array);
    }
    arguments->located = integer_address(data->located);
    arguments->tables = integer_address(data->tables);
    return queue_copy(data->work, data->located, located, located_bytes(job, items));
}

optgpu_status optgpu_data_fetch(device_data *data, const evaluation *requests, int64_t first_row,
                                stretch_arguments *arguments) {
    return fetch(
        data,
        (row_selection){data->work->job, .requests = requests, .first_row = first_row, .rows = arguments->rows},
        arguments);
}

static void add_stretches(const device_data *data, const stretch_arguments *arguments, fit_survey *surveys) {
    for (int64_t k = 0; k < arguments->items * arguments->stretches; k++) {
        const stretch_survey *part = (const stretch_survey *)data->surveys + k;
        fit_survey *total = &surveys[k / arguments->stretches];
        total->points += part->points;
        total->largest = fmax(total->largest, real_at(data->work->job->type, &part->largest, 0));
        total->valid &= part->valid != 0;
        total->has_empty_bin |= part->has_empty_bin != 0;
    }
}

optgpu_status optgpu_data_survey(device_data *data, int64_t first, int64_t count, fit_survey *surveys) {
    const fit_job *job = data->work->job;
    int64_t longest = 0;
    for (int64_t k = 0; k < count; k++) {
        const int64_t points = job_points_of(job, first + k);
        surveys[k] = (fit_survey){.points = job_has_observations(job) ? 0 : points, .valid = true};
        longest = larger(longest, points);
    }
    const int64_t most_rows = optgpu_data_most_rows(data, count);
    for (int64_t row = 0; job_has_observations(job) && row < longest; row += most_rows) {
        stretch_arguments arguments = {.results = integer_address(data->surveys)};
        optgpu_cut_into_stretches(data->work, count, smaller(most_rows, longest - row), &arguments);
        TRY(fetch(data, (row_selection){job, .first_fit = first, .first_row = row, .rows = arguments.rows},
                  &arguments));
        TRY(optgpu_launch_on_stretches(data->work, ROLE_SURVEY, &arguments));
        TRY(optgpu_session_wait(data->work->gpu));
        add_stretches(data, &arguments, surveys);
    }
    return OPTGPU_OK;
}
