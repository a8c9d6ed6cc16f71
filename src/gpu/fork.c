#include "gpu/fork.h"

#include "core/error.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

/* Each has a bit for each back end. */
static atomic_int started;
static int inherited;

static int bit_of(const gpu_backend *backend) {
    return (backend == &optgpu_cuda_backend) | (backend == &optgpu_level_zero_backend) << 1;
}

static void enter_child(void) {
    inherited = started;
    /* GCC's runtime would wait for ever for the parent's threads; LLVM's starts new ones. The first limit is
     * what code plans its shares by, and only the second overrides a region's num_threads. */
#ifndef KMP_VERSION_MAJOR
    omp_set_num_threads(1);
    omp_set_max_active_levels(0);
#endif
}

/* Threads that race here may each add the handler, which does no harm. */
bool optgpu_watch_for_fork(void) {
    static atomic_bool is_watching;
    if (!is_watching && pthread_atfork(NULL, NULL, enter_child) == 0)
        is_watching = true;
    return is_watching;
}

void optgpu_note_driver_started(const gpu_backend *backend) {
    started |= bit_of(backend);
    optgpu_watch_for_fork();
}

bool optgpu_driver_is_inherited(const gpu_backend *backend) { return (inherited & bit_of(backend)) != 0; }

optgpu_status optgpu_check_driver_is_own(const gpu_backend *backend) {
    if (!optgpu_driver_is_inherited(backend))
        return OPTGPU_OK;
    return FAIL(
        OPTGPU_DEVICE_UNAVAILABLE,
        "the %s driver was started before this process was forked, and cannot be used in it; fork first, "
        "or create a new context on the device \"cpu\"",
        backend->name);
}
