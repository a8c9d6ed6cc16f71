/* cuSOLVER on the stream of a benchmark's context. */
#ifndef BENCH_CUSOLVER_HANDLE_H
#define BENCH_CUSOLVER_HANDLE_H

#include "matrix_work.h"

#include <cusolverDn.h>

static inline void check_cusolver(cusolverStatus_t status) {
    if (status != CUSOLVER_STATUS_SUCCESS) {
        fprintf(stderr, "cuSOLVER: status %d\n", (int)status);
        exit(1);
    }
}

static inline cusolverDnHandle_t open_cusolver(const matrix_work *work) {
    cusolverDnHandle_t handle = NULL;
    void *stream = NULL;
    check(optgpu_context_get_stream(work->ctx, &stream));
    check_cusolver(cusolverDnCreate(&handle));
    check_cusolver(cusolverDnSetStream(handle, stream));
    return handle;
}

#endif
