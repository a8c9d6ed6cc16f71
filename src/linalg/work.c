#include "linalg/work.h"

#include "gemm/check.h"
#include "gemm/run.h"
#include "gpu/context.h"

#include <stdlib.h>

/* The library's alignment, so that results do not depend on where scratch happens to lie. */
enum { HOST_ALIGNMENT = 64 };

/* Copies, results and a vendor's workspace come to several times the arguments. */
enum { SHARE_OF_MEMORY = 8 };

struct scratch_block {
    scratch_block *older;
    void *on_device;
    _Alignas(HOST_ALIGNMENT) char on_host[];
};

optgpu_status optgpu_start_work(linalg_work *work, optgpu_context *ctx, optgpu_type type,
                                optgpu_layout layout) {
    *work = (linalg_work){.ctx = ctx, .type = type, .layout = layout};
    REQUIRE_POINTER(ctx);
    return optgpu_check_layout(layout);
}

optgpu_status optgpu_end_work(linalg_work *work, optgpu_status status) {
    if (work->gpu && !work->may_stay_queued) {
        const optgpu_status waited = optgpu_session_wait(work->gpu);
        status = waited == OPTGPU_OK ? status : waited;
    }
    optgpu_release_scratch(work, NULL);
    return status;
}

static optgpu_status check_argument(linalg_work *work, const char *name, dense *a) {
    const dense stored = as_stored(*a);
    const operand checked = matrix_operand(name, a->base, a->ld, 0);
    const matrix_shape shape = {stored.rows, stored.columns};
    TRY(optgpu_check_spacing(&checked, shape));
    if (!has_elements(*a))
        return OPTGPU_OK;
    TRY(optgpu_check_memory(&checked, shape, type_bytes(a->type), 1, false));
    TRY(optgpu_context_locate(work->ctx, name, a->base, &a->on_device));
    work->has_device_argument |= a->on_device;
    work->host_bytes += a->on_device ? 0 : (double)(a->rows * a->columns * type_bytes(a->type));
    /* A single line is packed, whatever distance was given to the next. */
    a->ld = stored.columns == 1 ? stored.rows : a->ld;
    return OPTGPU_OK;
}

dense optgpu_matrix_argument(linalg_work *work, const char *name, const void *base, int64_t rows,
                             int64_t columns, int64_t ld) {
    dense a = {(char *)base, rows, columns, ld, work->type, AS_WHOLE, work->layout == OPTGPU_ROW_MAJOR, false};
    ATTEMPT(work, check_argument(work, name, &a));
    return a;
}

dense optgpu_vector_argument(linalg_work *work, const char *name, const void *base, int64_t count) {
    dense a = column_at((double *)base, count);
    a.type = work->type;
    ATTEMPT(work, check_argument(work, name, &a));
    return a;
}

void optgpu_integers_argument(linalg_work *work, const char *name, const int64_t *base, int64_t count) {
    dense same_size = column_at((double *)base, count);
    ATTEMPT(work, check_argument(work, name, &same_size));
}

optgpu_status optgpu_choose_device(linalg_work *work, dense a, int64_t passes) {
    const bool repays_gpu = smaller(shorter_side(a), passes) >= SHORTEST_SIDE_FOR_GPU &&
                            (double)a.rows * (double)a.columns * (double)passes >= LEAST_GAIN_FOR_GPU;
    ATTEMPT(work, optgpu_context_begin_work(work->ctx, work->has_device_argument || repays_gpu, work->type,
                                            &work->gpu));
    if (work->gpu && !work->has_device_argument &&
        work->host_bytes > (double)memory_share(&work->gpu->description, SHARE_OF_MEMORY))
        ATTEMPT(work, optgpu_context_begin_work(work->ctx, false, work->type, &work->gpu));
    /* Queued work may still be writing host arrays, which some steps read where they are. */
    if (work->gpu && work->host_bytes > 0)
        ATTEMPT(work, optgpu_session_wait(work->gpu));
    return work->status;
}

void *optgpu_take_scratch(linalg_work *work, bool on_device, int64_t bytes) {
    if (work->status != OPTGPU_OK)
        return NULL;
    scratch_block *block = aligned_alloc(
        HOST_ALIGNMENT, sizeof *block + (on_device ? 0 : (size_t)round_up(bytes, HOST_ALIGNMENT)));
    if (!block) {
        work->status = FAIL_NO_MEMORY("a factorization");
        return NULL;
    }
    *block = (scratch_block){.older = work->scratch};
    work->scratch = block;
    if (on_device)
        work->status = optgpu_pool_take(&work->gpu->pool, larger(bytes, 1), &block->on_device);
    return on_device ? block->on_device : block->on_host;
}

void optgpu_release_scratch(linalg_work *work, const scratch_block *kept) {
    while (work->scratch != kept) {
        scratch_block *block = work->scratch;
        work->scratch = block->older;
        if (block->on_device)
            optgpu_pool_give_back(&work->gpu->pool, block->on_device);
        free(block);
    }
}

dense optgpu_new_like(linalg_work *work, dense like, int64_t rows, int64_t columns) {
    /* No allocator grants this many, and their bytes still fit in int64_t. */
    const int64_t elements = smaller(rows * columns, (int64_t)1 << 56);
    char *base = optgpu_take_scratch(work, like.on_device, elements * type_bytes(like.type));
    return (dense){base, rows, columns, larger(rows, 1), like.type, AS_WHOLE, false, like.on_device};
}
