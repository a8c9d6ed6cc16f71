/* Brings a batch's systems to the host while the device computes the next list of requests. That takes about as
 * long as computing them. */
#ifndef OPTGPU_OPTIM_LARGE_DELIVERY_H
#define OPTGPU_OPTIM_LARGE_DELIVERY_H

#include "optim/large/work.h"
#include "optim/lockstep/evaluator.h"

/* The answers to one list. */
typedef struct {
    const evaluation *list;
    int64_t unsent; /* the parcels whose delivery is not yet queued */
    char *parcels, *addresses;
    void *stream;
} shipment;

typedef struct {
    large_work *work;
    shipment shipments[MOST_LISTS_IN_FLIGHT];
    int latest;
} delivery;

optgpu_status optgpu_delivery_open(delivery *post, large_work *work, int64_t most_items);

/* Waits for what is on its way. A zeroed one may be closed too. */
void optgpu_delivery_close(delivery *post);

/* Sends off the latest shipment, once the session's stream has filled it. */
optgpu_status optgpu_delivery_dispatch(delivery *post);

/* Makes the next shipment the latest, which must have been dispatched. */
void optgpu_delivery_begin(delivery *post, const evaluation *list, int64_t count);

/* What an evaluator's `collect` does. */
optgpu_status optgpu_delivery_collect(delivery *post, const evaluation *list);

#endif
