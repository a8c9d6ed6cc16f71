#include "linalg/cuda/library.h"

#include "gpu/cuda/driver.h"

cusolver_api optgpu_cusolver;

static bool look_up(void *opened) {
#if KNOWS_GEEV
    LOOK_UP(OPTIONAL_FUNCTIONS, optgpu_cusolver, opened);
#endif
    return !LOOK_UP(CUSOLVER_FUNCTIONS, optgpu_cusolver, opened);
}

bool optgpu_cusolver_is_available(const gpu_session *gpu) {
    static optional_library library = {
        .variable = "OPTGPU_CUSOLVER", .stem = "libcusolver", .lag = 1, .look_up = look_up};
    return optgpu_cuda_can_use(gpu->backend, &library);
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
