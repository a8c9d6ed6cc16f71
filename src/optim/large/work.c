#include "optim/large/work.h"

#include "core/error.h"

#include <stdlib.h>

enum {
    /* However many groups a compute unit has room for, this many make whole waves. */
    GROUPS_PER_UNIT = 12,
    /* With fewer, combining a group's sums takes longer than forming them. */
    FEWEST_ROWS_PER_THREAD = 16,
    MOST_ROWS_PER_THREAD = 2048
};

large_work optgpu_large_work(gpu_session *gpu, const fit_job *job) {
    return (large_work){.gpu = gpu,
                        .job = job,
                        .n = job->model->parameter_count,
                        .real_bytes = type_bytes(job->type),
                        .threads = optgpu_large_group_threads(&gpu->description)};
}

void optgpu_large_release(large_work *work) {
    (void)optgpu_session_wait(work->gpu);
    for (int k = 0; k < work->held_count; k++)
        if (!optgpu_pool_give_back(&work->gpu->pool, work->held[k]))
            optgpu_pool_give_back(&work->gpu->pinned_pool, work->held[k]);
    for (int role = 0; role < ROLE_COUNT; role++)
        free(work->sources[role].text);
    *work = optgpu_large_work(work->gpu, work->job);
}

optgpu_status optgpu_large_take(large_work *work, memory_kind kind, int64_t bytes, char **memory) {
    if (work->held_count == MOST_HELD_BLOCKS)
        return FAIL_NO_MEMORY("the list of the fit's buffers");
    memory_pool *pool = kind == MEMORY_PINNED ? &work->gpu->pinned_pool : &work->gpu->pool;
    TRY(optgpu_pool_take(pool, larger(bytes, 1), &work->held[work->held_count]));
    *memory = work->held[work->held_count++];
    return OPTGPU_OK;
}

optgpu_status optgpu_launch_role(large_work *work, kernel_role role, void *stream, kernel_launch request) {
    gpu_session *gpu = work->gpu;
    const kernel_shape shape = optgpu_large_shape(work->job, role, &gpu->description);
    TRY(optgpu_write_kernel_source(work->job, &shape, &work->sources[role]));
    TRY(optgpu_session_kernel(gpu, work->sources[role].text, "run", &request.kernel));
    return gpu->backend->launch(gpu->device, stream, &request);
}

optgpu_status optgpu_launch_on_stretches(large_work *work, kernel_role role, stretch_arguments *arguments) {
    const int64_t groups = role == ROLE_HOIST ? divide_up(arguments->items, work->threads)
                                              : arguments->items * arguments->stretches;

    return optgpu_launch_role(work, role, work->gpu->stream,
                              (kernel_launch){NULL, groups, work->threads, arguments, sizeof *arguments});
}

optgpu_status optgpu_launch_on_items(large_work *work, kernel_role role, int64_t items,
                                     system_arguments *arguments) {
    arguments->n = work->n;
    return optgpu_launch_role(
        work, role, work->gpu->stream,
        (kernel_launch){NULL, items * arguments->groups_per_item, work->threads, arguments, sizeof *arguments});
}

static int64_t most_stretches_each(const large_work *work, int64_t items) {
    return larger(GROUPS_PER_UNIT * work->gpu->description.compute_units / items, 1);
}

void optgpu_cut_into_stretches(const large_work *work, int64_t items, int64_t rows,
                               stretch_arguments *arguments) {
    const int64_t per_thread = divide_up(rows, most_stretches_each(work, items) * work->threads);
    arguments->items = items;
    arguments->rows = rows;
    arguments->stretch_rows = larger(per_thread, FEWEST_ROWS_PER_THREAD) * work->threads;
    arguments->stretches = larger(divide_up(rows, arguments->stretch_rows), 1);
}

int64_t optgpu_most_stretches(const large_work *work, int64_t items) {
    return larger(items, most_stretches_each(work, 1));
}

int64_t optgpu_most_rows_for_sums(const large_work *work, int64_t items) {
    return most_stretches_each(work, items) * work->threads * MOST_ROWS_PER_THREAD;
}
