#include "linalg/cuda/library.h"

#include "gpu/cuda/driver.h"

#include <pthread.h>

cusolver_api optgpu_cusolver;
static bool loaded;
static pthread_once_t load_once = PTHREAD_ONCE_INIT;

static void load(void) {
    int version = 0;
    optgpu_cuda.cuDriverGetVersion(&version);
    void *library = optgpu_cuda_open_library("OPTGPU_CUSOLVER", "libcusolver", version / 1000, 1);
    if (!library)
        return;
    cusolver_api *api = &optgpu_cusolver;
    const char *missing = NULL;
    CUSOLVER_FUNCTIONS(LOOK_UP_FUNCTION)
    loaded = !missing;
    OPTIONAL_FUNCTIONS(LOOK_UP_FUNCTION)
    (void)missing;
}

bool optgpu_open_cusolver(void) {
    pthread_once(&load_once, load);
    return loaded;
}

static void close_handle(void *device, void *handle) {
    if (optgpu_cuda_enter(device) == OPTGPU_OK) {
        optgpu_cusolver.cusolverDnDestroy(handle);
        optgpu_cuda_leave();
    }
}

optgpu_status optgpu_leave_cusolver(cusolverStatus_t status) {
    optgpu_cuda_leave();
    if (status == CUSOLVER_STATUS_SUCCESS)
        return OPTGPU_OK;
    if (status == CUSOLVER_STATUS_ALLOC_FAILED)
        return FAIL(OPTGPU_OUT_OF_MEMORY, "cuSOLVER ran out of memory");
    return FAIL(OPTGPU_DEVICE_ERROR, "cuSOLVER failed with the cusolverStatus_t %d", (int)status);
}

solver_call optgpu_start_solver_call(linalg_work *work) {
    solver_call call = {.handle = work->gpu->solver.handle,
                        .type = work->type == OPTGPU_F64 ? CUDA_R_64F : CUDA_R_32F,
                        .info = optgpu_take_scratch(work, true, sizeof(int))};
    if (!call.handle)
        CALL_CUSOLVER(work, Create, &call.handle);
    if (work->status == OPTGPU_OK)
        work->gpu->solver = (vendor_handle){call.handle, close_handle};
    CALL_CUSOLVER(work, SetStream, call.handle, work->gpu->stream);
    return call;
}

void optgpu_give_solver_space(linalg_work *work, solver_call *call) {
    call->device_space = optgpu_take_scratch(work, true, (int64_t)call->device_bytes);
    call->host_space = optgpu_take_scratch(work, false, (int64_t)call->host_bytes);
}

int optgpu_end_solver_call(linalg_work *work, const solver_call *call) {
    int info = 0;
    ATTEMPT(work, optgpu_copy(work->ctx, &info, call->info, sizeof info));
    if (info < 0)
        ATTEMPT(work, FAIL(OPTGPU_DEVICE_ERROR, "cuSOLVER refused its argument %d", -info));
    return (int)larger(info, 0);
}
