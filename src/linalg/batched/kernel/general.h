/* Items of any shape: a group for each, with its work area in device memory. */
#define WORK GLOBAL
#define work_barrier group_memory_barrier

#include "linalg/batched/kernel/head.h"

#include "linalg/batched/kernel/item.h"

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void factor(batch_arguments args) {
    LOCAL_ARRAY int vote[1];
    item_shape shape = args.shape;
    shape.routine = ROUTINE;
    const team own = {shape, PLAIN_POINTER(real, args.scratch) + group_index() * work_length(shape), vote,
                      thread_in_group() % LANES, thread_in_group() / LANES};
    run_item(&own, &args, group_index());
}
