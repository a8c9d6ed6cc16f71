#include "mpi/merge.h"

#include "linalg/cpu/packed_vectors.h"
#include "linalg/cpu/triangles.h"

static int64_t scratch_size(const fit_job *job) {
    const int n = job->model->parameter_count;
    return n >= LEAST_WIDE_COLUMNS ? wide_space_size(n) : 1;
}

static void add(const fit_job *job, const evaluation *request, void *more, void *scratch) {
    const int n = job->model->parameter_count;
    real *system = request->system;
    real *added = more;
    system[AT(n, n)] += added[AT(n, n)];
    if (!((double)system[AT(n, n)] <= request->useful_cost))
        return;
    system[PULL(n)] += added[PULL(n)];
    if (!request->careful)
        subtract_multiple(AT(n, n), system, -1, added);
    else if (wide_may_be_used(n, job->cpu_threads))
        wide_add_triangle(n, system, added, scratch);
    else
        triangle_add_triangle(n, system, added);
}

const system_merger VARIANT(optgpu_merger) = {scratch_size, add};
