#include "optim/large/requests.h"

#include "core/error.h"

#include <string.h>

/* With fewer, waking threads takes longer than gathering them. */
enum { FEWEST_REQUESTS_FOR_THREADS = 512 };

/* Fits are grouped by how often the job's longest may be halved and still hold them. */
enum { LENGTH_CLASSES = 32, CLASS_COUNT = WANTS_COUNT * LENGTH_CLASSES, FEWEST_GROUP_ROWS = 64 };

static int64_t sent_bytes(const large_work *work, int64_t items) {
    const int64_t vectors = job_is_constrained(work->job) ? 2 : 1;
    return items * ((int64_t)sizeof(request_terms) + vectors * work->n * work->real_bytes);
}

optgpu_status optgpu_sender_open(request_sender *sender, large_work *work, int64_t most_items, int64_t room,
                                 bool approximates) {
    *sender = (request_sender){work, approximates, .room = room};
    TRY(optgpu_large_take(work, MEMORY_PINNED, most_items, &sender->classes));
    TRY(optgpu_large_take(work, MEMORY_PINNED, most_items * (int64_t)sizeof(evaluation), &sender->chosen));
    TRY(optgpu_large_take(work, MEMORY_PINNED, sent_bytes(work, most_items), &sender->on_host));
    return optgpu_large_take(work, MEMORY_DEVICE, sent_bytes(work, most_items), &sender->on_device);
}

static optgpu_status send(const request_sender *sender, request_group *group) {
    const large_work *work = sender->work;
    const int64_t n = work->n, vector_bytes = n * work->real_bytes;
    const int64_t parameters = group->count * (int64_t)sizeof(request_terms),
                  fixed = parameters + group->count * vector_bytes;
#pragma omp parallel for num_threads(work->job->cpu_threads) if (group->count >= FEWEST_REQUESTS_FOR_THREADS)
    for (int64_t k = 0; k < group->count; k++) {
        const evaluation *request = &group->requests[k];
        ((request_terms *)sender->on_host)[k] =
            (request_terms){as_real(work, request->unit), as_real(work, request->loss_scale / request->unit),
                            as_real(work, request->loss_floor), integer_address(request->system)};
        memcpy(sender->on_host + parameters + k * vector_bytes, request->parameters, (size_t)vector_bytes);
        for (int64_t j = 0; request->lower && j < n; j++)
            set_real(work->job->type, sender->on_host + fixed, k * n + j,
                     real_at(work->job->type, request->lower, j) ==
                         real_at(work->job->type, request->upper, j));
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

static int64_t rows_of_class(const fit_job *job, int halvings) {
    return divide_up(job->points, (int64_t)1 << halvings);
}

static char class_of(const request_sender *sender, const evaluation *request) {
    const fit_job *job = sender->work->job;
    const int64_t least = larger(job_points_of(job, request->fit), FEWEST_GROUP_ROWS);
    int halvings = 0;
    while (job->offsets && halvings + 1 < LENGTH_CLASSES && rows_of_class(job, halvings + 1) >= least)
        halvings++;
    return (char)((int)kind_of(sender, request) * LENGTH_CLASSES + halvings);
}

/* Copies the group's members, which are those of a class from `first` on. Returns where the next one may be. */
static int64_t copy_members(const request_sender *sender, evaluation *list, int64_t first, int wanted,
                            const request_group *group, bool to_group) {
    for (int64_t copied = 0; copied < group->count; first++) {
        if (sender->classes[first] != wanted)
            continue;
        evaluation *member = &group->requests[copied++];
        *(to_group ? member : &list[first]) = *(to_group ? &list[first] : member);
    }
    return first;
}

optgpu_status optgpu_evaluate_in_groups(request_sender *sender, evaluation *list, int64_t count,
                                        group_evaluator *evaluate, evaluator *self) {
    int64_t left[CLASS_COUNT] = {0};
    for (int64_t k = 0; k < count; k++) {
        sender->classes[k] = class_of(sender, &list[k]);
        left[(int)sender->classes[k]]++;
    }
    request_group group = {.list = list, .list_count = count};
    for (int wanted = 0; wanted < CLASS_COUNT; wanted++) {
        group.kind = (request_kind)(wanted / LENGTH_CLASSES);
        group.rows = rows_of_class(sender->work->job, wanted % LENGTH_CLASSES);
        for (int64_t first = 0; left[wanted] > 0; left[wanted] -= group.count, group.earlier += group.count) {
            group.count = clamped(sender->room / group.rows, 1, left[wanted]);
            const bool is_all = group.count == count;
            group.requests = is_all ? list : (evaluation *)sender->chosen;
            if (!is_all)
                copy_members(sender, list, first, wanted, &group, true);
            TRY(send(sender, &group));
            TRY(evaluate(self, &group));
            if (!is_all)
                first = copy_members(sender, list, first, wanted, &group, false);
        }
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_send_system(request_sender *sender, void *system, request_arrays *sent) {
    *(request_terms *)sender->on_host = (request_terms){.system = integer_address(system)};
    *sent = (request_arrays){.terms = integer_address(sender->on_device)};
    return queue_copy(sender->work, sender->on_device, sender->on_host, sizeof(request_terms));
}
