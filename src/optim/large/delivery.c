#include "optim/large/delivery.h"

#include "core/error.h"

/* These just fill an H100's link. More would delay the other stream's launches, which share it. */
enum { DELIVERY_GROUPS = 8 };

optgpu_status optgpu_delivery_open(delivery *post, large_work *work, int64_t most_items) {
    const gpu_session *gpu = work->gpu;
    *post = (delivery){.work = work};
    for (shipment *next = post->shipments; next < post->shipments + MOST_LISTS_IN_FLIGHT; next++) {
        TRY(optgpu_large_take(work, MEMORY_DEVICE,
                              most_items *
                                  ((int64_t)sizeof(int64_t) + EVALUATION_SIZE(work->n) * work->real_bytes),
                              &next->addresses));
        next->parcels = next->addresses + most_items * (int64_t)sizeof(int64_t);
        TRY(gpu->backend->create_stream(gpu->device, &next->stream));
    }
    return OPTGPU_OK;
}

void optgpu_delivery_close(delivery *post) {
    for (shipment *next = post->shipments; next < post->shipments + MOST_LISTS_IN_FLIGHT && next->stream;
         next++) {
        const gpu_session *gpu = post->work->gpu;
        (void)gpu->backend->synchronize(gpu->device, next->stream);
        gpu->backend->destroy_stream(gpu->device, next->stream);
    }
    *post = (delivery){0};
}

optgpu_status optgpu_delivery_dispatch(delivery *post) {
    shipment *latest = &post->shipments[post->latest];
    if (latest->unsent == 0)
        return OPTGPU_OK;
    system_arguments arguments = {.n = post->work->n,
                                  .rows = latest->unsent,
                                  .groups_per_item = smaller(latest->unsent, DELIVERY_GROUPS),
                                  .parcels = integer_address(latest->parcels),
                                  .addresses = integer_address(latest->addresses)};
    latest->unsent = 0;
    TRY(optgpu_session_wait(post->work->gpu));
    return optgpu_launch_role(
        post->work, ROLE_DELIVER, latest->stream,
        (kernel_launch){NULL, arguments.groups_per_item, post->work->threads, &arguments, sizeof arguments});
}

void optgpu_delivery_begin(delivery *post, const evaluation *list, int64_t count) {
    post->latest = (post->latest + 1) % MOST_LISTS_IN_FLIGHT;
    post->shipments[post->latest].list = list;
    post->shipments[post->latest].unsent = count;
}

optgpu_status optgpu_delivery_collect(delivery *post, const evaluation *list) {
    const gpu_session *gpu = post->work->gpu;
    if (post->shipments[post->latest].list == list)
        TRY(optgpu_delivery_dispatch(post));
    for (const shipment *next = post->shipments; next < post->shipments + MOST_LISTS_IN_FLIGHT; next++)
        if (next->list == list)
            TRY(gpu->backend->synchronize(gpu->device, next->stream));
    return OPTGPU_OK;
}
