/* Opening cuSOLVER, and what surrounds each call of it. */
#ifndef OPTGPU_LINALG_CUDA_LIBRARY_H
#define OPTGPU_LINALG_CUDA_LIBRARY_H

#include "gpu/dynamic.h"
#include "linalg/work.h"

#include <cusolverDn.h>

#define WITH_SIZE_QUERY(X, routine) X(cusolverDn##routine) X(cusolverDn##routine##_bufferSize)

// clang-format off
#define CUSOLVER_FUNCTIONS(X) \
    X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) \
    WITH_SIZE_QUERY(X, Xgetrf) WITH_SIZE_QUERY(X, Xpotrf) WITH_SIZE_QUERY(X, Xgeqrf) \
    WITH_SIZE_QUERY(X, Dorgqr) WITH_SIZE_QUERY(X, Sorgqr) \
    WITH_SIZE_QUERY(X, Xgesvd) WITH_SIZE_QUERY(X, Xsyevd)
// clang-format on

/* These came with CUDA 12.6 Update 2, and are NULL in an older library. */
#define KNOWS_GEEV (CUSOLVER_VERSION >= 11701)
#if KNOWS_GEEV
#define OPTIONAL_FUNCTIONS(X) WITH_SIZE_QUERY(X, Xgeev)
#else
#define OPTIONAL_FUNCTIONS(X)
#endif

typedef struct {
    CUSOLVER_FUNCTIONS(DECLARE_FUNCTION)
    OPTIONAL_FUNCTIONS(DECLARE_FUNCTION)
} cusolver_api;

extern cusolver_api optgpu_cusolver;

bool optgpu_cusolver_is_available(const gpu_session *gpu);

typedef struct {
    cusolverDnHandle_t handle;
    cudaDataType type;
    int *info; /* on the device */
    size_t device_bytes, host_bytes;
    void *device_space, *host_space;
} solver_call;

solver_call optgpu_start_solver_call(linalg_work *work);

/* Takes the workspace that a size query asked for. */
void optgpu_give_solver_space(linalg_work *work, solver_call *call);

/* Waits for the routine. Returns its info, which is not negative. */
int optgpu_end_solver_call(linalg_work *work, const solver_call *call);

/* Leaves the device's context. */
optgpu_status optgpu_leave_cusolver(cusolverStatus_t status);

#define CALL_CUSOLVER(work, function, ...) \
    do { \
        ATTEMPT(work, optgpu_cuda_enter((work)->gpu->device)); \
        ATTEMPT(work, optgpu_leave_cusolver(optgpu_cusolver.cusolverDn##function(__VA_ARGS__))); \
    } while (0)

#endif
