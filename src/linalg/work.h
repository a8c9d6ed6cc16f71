/* One call of a factorization: its arguments, its device, its scratch memory and its first failure.
 *
 * After a failure every operation on the work does nothing, and new memory is NULL. So a routine checks
 * `status` only before it touches elements itself. */
#ifndef OPTGPU_LINALG_WORK_H
#define OPTGPU_LINALG_WORK_H

#include "core/error.h"
#include "core/traps.h"
#include "gpu/session.h"
#include "linalg/arguments.h"
#include "linalg/view.h"

typedef struct scratch_block scratch_block;

typedef struct {
    optgpu_context *ctx;
    optgpu_type type;
    optgpu_layout layout;
    optgpu_status status;
    gpu_session *gpu;       /* NULL if the CPU computes */
    scratch_block *scratch; /* newest first */
    double host_bytes;      /* of the arguments */
    bool has_device_argument, may_stay_queued;
} linalg_work;

/* Evaluates `call` unless the work has failed, and keeps its status. */
#define ATTEMPT(work, call) ((work)->status == OPTGPU_OK ? (void)((work)->status = (call)) : (void)0)

optgpu_status optgpu_start_work(linalg_work *work, optgpu_context *ctx, optgpu_type type, optgpu_layout layout);

/* Frees the scratch and waits for the device. `status` is what the routine returned. */
optgpu_status optgpu_end_work(linalg_work *work, optgpu_status status);

/* The body of a public function, whose first arguments are ctx and layout. */
#define RUN_WORK(type, routine, ...) \
    WITHOUT_TRAPS(omp_get_max_threads()); \
    linalg_work work; \
    TRY(optgpu_start_work(&work, ctx, type, layout)); \
    return optgpu_end_work(&work, routine(&work, __VA_ARGS__))

/* `define` takes LAPACK's letter for a precision, its C type and its optgpu_type. */
#define FOR_BOTH_PRECISIONS(define) define(d, double, OPTGPU_F64) define(s, float, OPTGPU_F32)

/* These check and locate the caller's arrays. A vector is a column. */
dense optgpu_matrix_argument(linalg_work *work, const char *name, const void *base, int64_t rows,
                             int64_t columns, int64_t ld);
dense optgpu_vector_argument(linalg_work *work, const char *name, const void *base, int64_t count);
void optgpu_integers_argument(linalg_work *work, const char *name, const int64_t *base, int64_t count);

/* Follows the arguments. The work is about `passes` multiplications for each element of `a`. */
optgpu_status optgpu_choose_device(linalg_work *work, dense a, int64_t passes);

/* Scratch is not cleared. It lasts until the work ends, or until it returns to an earlier `work->scratch`. */
void *optgpu_take_scratch(linalg_work *work, bool on_device, int64_t bytes);
void optgpu_release_scratch(linalg_work *work, const scratch_block *kept);

#define HOST_ARRAY(work, type, count) \
    ((type *)optgpu_take_scratch(work, false, (count) * (int64_t)sizeof(type)))

/* A packed column-major matrix with the type and the kind of memory of `like`. */
dense optgpu_new_like(linalg_work *work, dense like, int64_t rows, int64_t columns);

/* The same in the work's type, where it computes. */
static inline dense new_matrix(linalg_work *work, int64_t rows, int64_t columns) {
    return optgpu_new_like(work, (dense){.type = work->type, .on_device = work->gpu != NULL}, rows, columns);
}

static inline dense new_on_host(linalg_work *work, optgpu_type type, int64_t rows, int64_t columns) {
    return optgpu_new_like(work, (dense){.type = type}, rows, columns);
}

#endif
