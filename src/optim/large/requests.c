#include "optim/large/requests.h"

#include "core/error.h"

#include <string.h>

static int64_t sent_bytes(const large_work *work, int64_t items) {
    const int64_t vectors = job_is_constrained(work->job) ? 2 : 1;
    return items * ((int64_t)sizeof(request_terms) + vectors * work->n * work->real_bytes);
}

optgpu_status optgpu_sender_open(request_sender *sender, large_work *work, int64_t most_items,
                                 bool approximates) {
    *sender = (request_sender){work, .approximates = approximates};
    TRY(optgpu_large_take(work, MEMORY_PINNED, most_items * (int64_t)sizeof(evaluation), &sender->chosen));
    TRY(optgpu_large_take(work, MEMORY_PINNED, sent_bytes(work, most_items), &sender->on_host));
    return optgpu_large_take(work, MEMORY_DEVICE, sent_bytes(work, most_items), &sender->on_device);
}

static optgpu_status send(const request_sender *sender, request_group *group) {
    const large_work *work = sender->work;
    const int64_t n = work->n, vector_bytes = n * work->real_bytes;
    const int64_t parameters = group->count * (int64_t)sizeof(request_terms),
                  fixed = parameters + group->count * vector_bytes;
    for (int64_t k = 0; k < group->count; k++) {
        const evaluation *request = &group->requests[k];
        ((request_terms *)sender->on_host)[k] = (request_terms){
            as_real(work, request->unit), as_real(work, request->loss_floor), integer_address(request->system)};
        memcpy(sender->on_host + parameters + k * vector_bytes, request->parameters, (size_t)vector_bytes);
        for (int64_t j = 0; request->lower && j < n; j++)
            set_real(work, sender->on_host + fixed, k * n + j,
                     get_real(work, request->lower, j) == get_real(work, request->upper, j));
    }
    const int64_t base = integer_address(sender->on_device);
    group->on_device =
        (request_arrays){base, base + parameters, job_is_constrained(work->job) ? base + fixed : 0};
    return queue_copy(work, sender->on_device, sender->on_host, sent_bytes(work, group->count));
}

static request_kind kind_of(const request_sender *sender, const evaluation *request) {
    return request->careful                                   ? WANTS_TRIANGLE
           : request->may_approximate && sender->approximates ? WANTS_APPROXIMATE_SUMS
                                                              : WANTS_SUMS;
}

optgpu_status optgpu_evaluate_in_groups(request_sender *sender, evaluation *list, int64_t count,
                                        group_evaluator *evaluate, evaluator *self) {
    request_group group = {.requests = (evaluation *)sender->chosen};
    for (; group.kind < WANTS_COUNT; group.kind++) {
        group.earlier += group.count;
        group.count = 0;
        for (int64_t k = 0; k < count; k++)
            if (kind_of(sender, &list[k]) == group.kind)
                group.requests[group.count++] = list[k];
        if (group.count == 0)
            continue;
        TRY(send(sender, &group));
        TRY(evaluate(self, &group));
        for (int64_t k = 0, answered = 0; k < count; k++)
            if (kind_of(sender, &list[k]) == group.kind)
                list[k] = group.requests[answered++];
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_send_system(request_sender *sender, void *system, request_arrays *sent) {
    *(request_terms *)sender->on_host = (request_terms){.system = integer_address(system)};
    *sent = (request_arrays){.terms = integer_address(sender->on_device)};
    return queue_copy(sender->work, sender->on_device, sender->on_host, sizeof(request_terms));
}
