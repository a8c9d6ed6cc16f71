#include "amp/cpu.h"

#include "core/error.h"

#include <omp.h>
#include <stdlib.h>

enum { MOST_PARTS = 256, LEAST_PART_ELEMENTS = 1 << 16, BUFFER_ELEMENTS = 1 << 21 };

/* The parts depend only on the size, so any number of threads gives the same sum. */
static void sweep_host_arrays(const amp_sweep *sweep, amp_findings *found) {
#define SWEEP_PARTS(isa) {optgpu_amp_sweep_part_f64_##isa, optgpu_amp_sweep_part_f32_##isa},
    static sweep_part *const variants[CPU_ISA_COUNT][2] = { CPU_ISAS(SWEEP_PARTS) };
    sweep_part *const variant = variants[optgpu_best_isa()][real_type(sweep)];
    const int64_t each = round_up(divide_up(sweep->n, MOST_PARTS), LEAST_PART_ELEMENTS);
    const int parts = (int)divide_up(sweep->n, each);
    amp_findings in_part[MOST_PARTS];
#pragma omp parallel for num_threads((int)smaller(parts, omp_get_max_threads())) if (parts > 1)
    for (int part = 0; part < parts; part++)
        in_part[part] = variant(sweep, part * each, smaller((part + 1) * each, sweep->n));
    for (int part = 0; part < parts; part++) {
        found->overflow |= in_part[part].overflow;
        found->squares += in_part[part].squares;
    }
}

static optgpu_status sweep_through(optgpu_context *ctx, const amp_sweep *sweep, char *x_buffer, char *y_buffer,
                                   amp_findings *found) {
    for (int64_t first = 0; first < sweep->n; first += BUFFER_ELEMENTS) {
        char *x = element_at(&sweep->x, first), *y = element_at(&sweep->y, first);
        amp_sweep chunk = *sweep;
        chunk.n = smaller(BUFFER_ELEMENTS, sweep->n - first);
        chunk.x.base = sweep->x.on_device ? x_buffer : x;
        chunk.y.base = sweep->y.on_device ? y_buffer : y;
        if (sweep->x.on_device)
            TRY(optgpu_copy(ctx, x_buffer, x, chunk.n * type_bytes(sweep->x.type)));
        sweep_host_arrays(&chunk, found);
        if (sweep->y.on_device)
            TRY(optgpu_copy(ctx, y, y_buffer, chunk.n * type_bytes(sweep->y.type)));
    }
    return OPTGPU_OK;
}

optgpu_status optgpu_amp_sweep_on_cpu(optgpu_context *ctx, const amp_sweep *sweep, amp_findings *found) {
    if (!sweep->x.on_device && !sweep->y.on_device) {
        sweep_host_arrays(sweep, found);
        return OPTGPU_OK;
    }
    const int64_t bytes = smaller(sweep->n, BUFFER_ELEMENTS) * type_bytes(real_type(sweep));
    char *buffers = malloc(2 * (size_t)bytes);
    if (!buffers)
        return FAIL_NO_MEMORY("copies of device arrays");
    const optgpu_status status = sweep_through(ctx, sweep, buffers, buffers + bytes, found);
    free(buffers);
    return status;
}
