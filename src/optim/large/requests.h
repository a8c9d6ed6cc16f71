/* Sends the driver's requests to a GPU, a group of alike ones at a time. */
#ifndef OPTGPU_OPTIM_LARGE_REQUESTS_H
#define OPTGPU_OPTIM_LARGE_REQUESTS_H

#include "optim/large/work.h"
#include "optim/lockstep/evaluator.h"

typedef enum { WANTS_SUMS, WANTS_APPROXIMATE_SUMS, WANTS_TRIANGLE, WANTS_COUNT } request_kind;

typedef struct {
    request_kind kind;
    int64_t rows; /* at least each fit's points; a job has few different values, so kernels for a shape are
                     reused */
    int64_t count;
    int64_t earlier;        /* the requests of the same call that were answered before */
    const evaluation *list; /* of that call, */
    int64_t list_count;
    evaluation *requests;
    request_arrays on_device;
} request_group;

typedef struct {
    large_work *work;
    bool approximates;
    int64_t room; /* A group of several requests has no more rows than this in all. */
    char *classes, *chosen, *on_host, *on_device;
} request_sender;

optgpu_status optgpu_sender_open(request_sender *sender, large_work *work, int64_t most_items, int64_t room,
                                 bool approximates);

/* It must wait for the session's stream at least once, which frees the sender for the next group. */
typedef optgpu_status group_evaluator(evaluator *self, const request_group *group);

/* What an evaluator's `evaluate` does. */
optgpu_status optgpu_evaluate_in_groups(request_sender *sender, evaluation *list, int64_t count,
                                        group_evaluator *evaluate, evaluator *self);

/* Sends only the address of one system. */
optgpu_status optgpu_send_system(request_sender *sender, void *system, request_arrays *sent);

#endif
