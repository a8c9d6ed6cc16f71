/* The kernels and the memory of one large job on a GPU. */
#ifndef OPTGPU_OPTIM_LARGE_WORK_H
#define OPTGPU_OPTIM_LARGE_WORK_H

#include "gpu/session.h"
#include "optim/gpu/source.h"
#include "optim/kernel/large_arguments.h"
#include "optim/reals.h"

enum { MOST_HELD_BLOCKS = 32 };

typedef struct {
    gpu_session *gpu;
    const fit_job *job;
    int64_t n, real_bytes;
    int threads; /* of a group */
    fit_kernel_source sources[ROLE_COUNT];
    int held_count;
    void *held[MOST_HELD_BLOCKS];
} large_work;

large_work optgpu_large_work(gpu_session *gpu, const fit_job *job);

/* Waits for the device first. The work may then be used again. */
void optgpu_large_release(large_work *work);

/* The memory lasts until the release. Pinned memory is on the host, and kernels may write to it. */
optgpu_status optgpu_large_take(large_work *work, memory_kind kind, int64_t bytes, char **memory);

/* `request.kernel` is ignored. The other two launch on the session's stream. */
optgpu_status optgpu_launch_role(large_work *work, kernel_role role, void *stream, kernel_launch request);
optgpu_status optgpu_launch_on_stretches(large_work *work, kernel_role role, stretch_arguments *arguments);
optgpu_status optgpu_launch_on_items(large_work *work, kernel_role role, int64_t items,
                                     system_arguments *arguments);

/* Sets the items and rows, and cuts those into enough stretches to fill the device. */
void optgpu_cut_into_stretches(const large_work *work, int64_t items, int64_t rows,
                               stretch_arguments *arguments);

/* The most stretches that this makes in all. */
int64_t optgpu_most_stretches(const large_work *work, int64_t items);

/* The rows of a launch at which a thread's sums in fp32 are still accurate. */
int64_t optgpu_most_rows_for_sums(const large_work *work, int64_t items);

static inline optgpu_status queue_copy(const large_work *work, void *to, const void *from, int64_t bytes) {
    return work->gpu->backend->copy(work->gpu->device, work->gpu->stream, to, from, bytes);
}

static inline any_real as_real(const large_work *work, double value) {
    return work->job->type == OPTGPU_F64 ? (any_real){.f64 = value} : (any_real){.f32 = (float)value};
}

#endif
