/* Immediate command lists and events. A command runs only when the host waits for a later barrier. */
#include "driver.h"

typedef struct command_list command_list;

typedef struct {
    bool signalled;
    command_list *signaller;
} event;

typedef struct {
    enum { BARRIER, COPY, LAUNCH } kind;
    event *signal;
    void *to;
    const void *from;
    size_t count; /* bytes or groups */
    kernel_state kernel;
} command;

struct command_list {
    command *commands;
    size_t count;
};

static ze_result_t append(ze_command_list_handle_t handle, const command *added, uint32_t wait_count) {
    command_list *list = (command_list *)handle;
    if (wait_count > 0 || (added->signal && added->kind != BARRIER))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    command *grown = realloc(list->commands, (list->count + 1) * sizeof *grown);
    if (!grown)
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    list->commands = grown;
    list->commands[list->count++] = *added;
    if (added->signal)
        added->signal->signaller = list;
    return OK;
}

static ze_result_t append_barrier(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t wait_count,
                                  ze_event_handle_t *waits) {
    return append(list, &(command){.kind = BARRIER, .signal = (event *)signal}, wait_count);
}

static ze_result_t append_copy(ze_command_list_handle_t list, void *to, const void *from, size_t bytes,
                               ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits) {
    return append(list,
                  &(command){.kind = COPY, .signal = (event *)signal, .to = to, .from = from, .count = bytes},
                  wait_count);
}

static ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                 const ze_group_count_t *groups, ze_event_handle_t signal, uint32_t wait_count,
                                 ze_event_handle_t *waits) {
    const command launch = {.kind = LAUNCH,
                            .signal = (event *)signal,
                            .count = groups->groupCountX,
                            .kernel = *(kernel_state *)kernel};
    if (launch.kernel.threads == 0 || launch.count == 0 || groups->groupCountY != 1 || groups->groupCountZ != 1)
        return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
    return append(list, &launch, wait_count);
}

static bool execute(const command *work) {
    const kernel_state *kernel = &work->kernel;
    const size_t threads = work->count * kernel->threads;
    bool done = true;
    set_device_memory_accessible(work->kind == COPY || kernel->may_access_indirectly);
    if (work->kind == COPY)
        memcpy(work->to, work->from, work->count);
    else
        done = clSetKernelArg(kernel->code, 0, kernel->argument_bytes, kernel->argument) == CL_SUCCESS &&
               clEnqueueNDRangeKernel(runtime.queue, kernel->code, 1, NULL, &threads, &kernel->threads, 0, NULL,
                                      NULL) == CL_SUCCESS &&
               clFinish(runtime.queue) == CL_SUCCESS;
    set_device_memory_accessible(false);
    return done;
}

/* Runs the commands ahead of the list's first barrier, last one first, then passes the barrier. */
static bool run_to_barrier(command_list *list) {
    size_t barrier = 0;
    while (list->commands[barrier].kind != BARRIER)
        barrier++;
    bool done = true;
    for (size_t i = barrier; i > 0; i--)
        done &= execute(&list->commands[i - 1]);
    if (list->commands[barrier].signal)
        *list->commands[barrier].signal = (event){.signalled = true};
    list->count -= barrier + 1;
    memmove(list->commands, list->commands + barrier + 1, list->count * sizeof *list->commands);
    return done;
}

static ze_result_t wait_for_event(ze_event_handle_t handle, uint64_t timeout) {
    const event *awaited = (const event *)handle;
    bool done = true;
    while (!awaited->signalled && awaited->signaller)
        done &= run_to_barrier(awaited->signaller);
    /* With nothing to signal the event, a real driver would wait for ever. */
    return done && awaited->signalled ? OK : ZE_RESULT_ERROR_DEVICE_LOST;
}

static ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_queue_desc_t *request, ze_command_list_handle_t *list) {
    *list = allocate_or_abort(sizeof(command_list));
    return OK;
}

static ze_result_t destroy_list(ze_command_list_handle_t handle) {
    command_list *list = (command_list *)handle;
    if (list->count > 0) {
        fputs("test driver: a command list was destroyed with work queued\n", stderr);
        abort();
    }
    free(list->commands);
    free(list);
    return OK;
}

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *request,
                               uint32_t device_count, ze_device_handle_t *devices,
                               ze_event_pool_handle_t *pool) {
    if (!(request->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE))
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    *pool = allocate_or_abort(1);
    return OK;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t pool) {
    free(pool);
    return OK;
}

static ze_result_t create_event(ze_event_pool_handle_t pool, const ze_event_desc_t *request,
                                ze_event_handle_t *handle) {
    *handle = allocate_or_abort(sizeof(event));
    return OK;
}

static ze_result_t destroy_event(ze_event_handle_t handle) {
    free(handle);
    return OK;
}

static ze_result_t reset_event(ze_event_handle_t handle) {
    ((event *)handle)->signalled = false;
    return OK;
}

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version, ze_command_list_dditable_t *pDdiTable) {
    pDdiTable->pfnCreateImmediate = create_list;
    pDdiTable->pfnDestroy = destroy_list;
    pDdiTable->pfnAppendBarrier = append_barrier;
    pDdiTable->pfnAppendMemoryCopy = append_copy;
    pDdiTable->pfnAppendLaunchKernel = append_launch;
    return OK;
}

ze_result_t zeGetEventPoolProcAddrTable(ze_api_version_t version, ze_event_pool_dditable_t *pDdiTable) {
    pDdiTable->pfnCreate = create_pool;
    pDdiTable->pfnDestroy = destroy_pool;
    return OK;
}

ze_result_t zeGetEventProcAddrTable(ze_api_version_t version, ze_event_dditable_t *pDdiTable) {
    pDdiTable->pfnCreate = create_event;
    pDdiTable->pfnDestroy = destroy_event;
    pDdiTable->pfnHostReset = reset_event;
    pDdiTable->pfnHostSynchronize = wait_for_event;
    return OK;
}
