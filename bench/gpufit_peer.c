#include "gpufit_peer.h"

#include "check.h"
#include "spot_work.h"

#include <dlfcn.h>

enum {
    MODEL_GAUSS_2D = 1,
    ESTIMATOR_LEAST_SQUARES = 0,
    ESTIMATOR_POISSON = 1,
    BOTH_BOUNDS = 3,
    MOST_ITERATIONS = 10
};

void *gpufit_open(const char *path) {
    if (*path == '\0')
        return NULL;
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        stop(dlerror());
    return library;
}

static void *find(const spot_work *work, const char *name) {
    void *function = dlsym(work->peer, name);
    if (!function)
        stop(dlerror());
    return function;
}

/* The tolerance is the one argument whose type follows the library's precision. */
#define DEFINE_CALL(name, real) \
    static int name(const spot_work *w) { \
        typedef int from_host(size_t, size_t, void *, void *, int, void *, real, int, int *, int, size_t, \
                              char *, void *, int *, void *, int *); \
        typedef int from_device(size_t, size_t, void *, void *, int, real, int, int *, int, size_t, char *, \
                                void *, int *, void *, int *); \
        int free_parameters[SPOT_PARAMETERS] = {1, 1, 1, 1, 1}; \
        const size_t fits = (size_t)w->spots->count, points = (size_t)w->spots->points; \
        if (w->on_device) \
            return (__extension__(from_device *) find(w, "gpufit_cuda_interface"))( \
                fits, points, w->pixels, NULL, MODEL_GAUSS_2D, (real)LOOSE_TOLERANCE, MOST_ITERATIONS, \
                free_parameters, ESTIMATOR_LEAST_SQUARES, 0, NULL, w->parameters, w->states, w->costs, \
                w->iterations); \
        return (__extension__(from_host *) find(w, "gpufit"))( \
            fits, points, w->pixels, NULL, MODEL_GAUSS_2D, w->start, (real)LOOSE_TOLERANCE, MOST_ITERATIONS, \
            free_parameters, ESTIMATOR_LEAST_SQUARES, 0, NULL, w->parameters, w->states, w->costs, \
            w->iterations); \
    }
DEFINE_CALL(call_f64, double)
DEFINE_CALL(call_f32, float)

static int call_bounded_poisson_f32(const spot_work *w) {
    typedef int from_device(size_t, size_t, void *, void *, int, float, int, int *, void *, int *, int, size_t,
                            char *, void *, int *, void *, int *);
    int free_parameters[SPOT_PARAMETERS] = {1, 1, 1, 1, 1};
    int kinds[SPOT_PARAMETERS] = {BOTH_BOUNDS, BOTH_BOUNDS, BOTH_BOUNDS, BOTH_BOUNDS, BOTH_BOUNDS};
    return (__extension__(from_device *) find(w, "gpufit_constrained_cuda_interface"))(
        (size_t)w->spots->count, (size_t)w->spots->points, w->pixels, NULL, MODEL_GAUSS_2D,
        (float)LOOSE_TOLERANCE, MOST_ITERATIONS, free_parameters, w->peer_bounds, kinds, ESTIMATOR_POISSON, 0,
        NULL, w->parameters, w->states, w->costs, w->iterations);
}

void gpufit_run(void *work) {
    const spot_work *batch = work;
    if ((batch->peer_bounds                 ? call_bounded_poisson_f32(batch)
         : batch->spots->type == OPTGPU_F64 ? call_f64(batch)
                                            : call_f32(batch)) != 0)
        stop((__extension__(const char *(*)(void)) find(batch, "gpufit_get_last_error"))());
    /* The context's stream waits for the default stream, which Gpufit uses. */
    check(optgpu_synchronize(batch->ctx));
}
