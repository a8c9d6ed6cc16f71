#include "linalg/factorizer.h"

#include "linalg/cpu/lapack.h"
#include "linalg/cuda/cusolver.h"
#include "linalg/gpu/hybrid.h"
#include "linalg/move.h"

const factorizer *optgpu_factorizer_for(linalg_work *work, dense a) {
    if (!a.on_device)
        return &optgpu_lapack;
    const factorizer *vendor = optgpu_cusolver_for(work->gpu);
    return vendor ? vendor : &optgpu_hybrid;
}

dense optgpu_copy_for_iteration(linalg_work *work, iterative_problem problem, dense a) {
    const factorizer *vendor = work->gpu ? optgpu_cusolver_for(work->gpu) : NULL;
    return vendor && vendor->takes(problem, a.columns) ? working_copy(work, a) : host_copy(work, work->type, a);
}
