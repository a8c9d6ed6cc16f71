#include "amp/gpu.h"

#include "core/error.h"
#include "core/half.h"
#include "gpu/pipeline.h"

#include "amp/kernel/arguments.h"
#include "amp/kernel/numbers.h"

#include <omp.h>
#include <string.h>

enum { GROUPS_PER_UNIT = 32, BYTES_IN_FLIGHT = 64, MOST_LOADS_IN_FLIGHT = 8, CACHE_LINE_BYTES = 128 };

typedef struct {
    gpu_session *gpu;
    const amp_sweep *sweep;
    amp_findings *found;
} gpu_sweep;

/* A pack of the wider type is one whole load or store, so that neighbouring threads leave no gaps. */
static int64_t pack_elements(const amp_sweep *sweep) {
    return PACK_BYTES / larger(type_bytes(sweep->x.type), type_bytes(sweep->y.type));
}

static int64_t packs_per_thread(const amp_sweep *sweep) {
    return smaller(BYTES_IN_FLIGHT / (pack_elements(sweep) * type_bytes(sweep->x.type)), MOST_LOADS_IN_FLIGHT);
}

static int64_t tile_elements(const amp_sweep *sweep) {
    return AMP_THREADS * packs_per_thread(sweep) * pack_elements(sweep);
}

builtin_kernel optgpu_amp_kernel(const amp_sweep *sweep) {
    const bool checks = sweep->goal == FIND_OVERFLOW;
    builtin_kernel kernel = {.file = checks ? "amp/kernel/check.h" : "amp/kernel/transform.h",
                             .entry = checks ? "check" : "transform"};
    optgpu_builtin_define(&kernel, "REAL_BITS", checks ? 32 : 8 * type_bytes(real_type(sweep)));
    optgpu_builtin_define(&kernel, "DEPTH", packs_per_thread(sweep));
    if (checks)
        return kernel;
    optgpu_builtin_define_type(&kernel, "FROM", sweep->x.type);
    optgpu_builtin_define_type(&kernel, "TO", sweep->y.type);
    optgpu_builtin_define(&kernel, "PACK", pack_elements(sweep));
    optgpu_builtin_define(&kernel, "MEASURES", sweep->y.type == sum_type(sweep->x.type));
    return kernel;
}

static int64_t groups_for(const gpu_sweep *work, int64_t n) {
    return smaller(divide_up(n, tile_elements(work->sweep)),
                   work->gpu->description.compute_units * GROUPS_PER_UNIT);
}

static int64_t findings_bytes(const gpu_sweep *work, int64_t n) {
    const amp_sweep *sweep = work->sweep;
    const int64_t each = sweep->goal == FIND_NORM       ? SHIFTS * type_bytes(real_type(sweep))
                         : sweep->goal == FIND_OVERFLOW ? (int64_t)sizeof(int)
                                                        : 0;
    return groups_for(work, n) * each;
}

static void set_factors(const amp_sweep *sweep, amp_arguments *arguments) {
    double parts[2];
    split_factor(sweep, parts);
    for (int i = 0; i < COUNT_OF(parts); i++) {
        if (real_type(sweep) == OPTGPU_F64)
            memcpy(&arguments->factors[i], &parts[i], sizeof *parts);
        else
            arguments->factors[i] = bits_of_float((float)parts[i]);
    }
}

static optgpu_status launch(const gpu_sweep *work, void *stream, int64_t n, int64_t x, int64_t y,
                            void *findings) {
    const amp_sweep *sweep = work->sweep;
    amp_arguments arguments = {.x = x,
                               .y = y,
                               .findings = sweep->goal == FIND_NOTHING ? 0 : integer_address(findings),
                               .groups = groups_for(work, n),
                               .element_bytes = type_bytes(sweep->x.type),
                               .exponents = (int64_t)exponent_fields(sweep->x.type)};
    const int64_t head_bytes = -(y ? y : x) & (CACHE_LINE_BYTES - 1);
    arguments.head = smaller(head_bytes / type_bytes(y ? sweep->y.type : sweep->x.type), n);
    arguments.tiles = (n - arguments.head) / tile_elements(sweep);
    arguments.tiled = arguments.tiles * tile_elements(sweep);
    arguments.edges = n - arguments.tiled;
    set_factors(sweep, &arguments);
    const builtin_kernel kernel = optgpu_amp_kernel(sweep);
    return optgpu_builtin_launch(
        work->gpu, stream, &kernel,
        (kernel_launch){NULL, arguments.groups, AMP_THREADS, &arguments, sizeof arguments});
}

/* Each group counts with its first finite sum. Only an infinity or a NaN leaves it none. */
static void add_squares(const void *sums, optgpu_type type, int64_t groups, amp_findings *found) {
    long double totals[SHIFTS] = {0};
    for (int64_t group = 0; group < groups && !found->overflow; group++) {
        bool is_finite = false;
        for (int shift = 0; shift < SHIFTS && !is_finite; shift++) {
            const int64_t i = group * SHIFTS + shift;
            const double sum =
                type == OPTGPU_F64 ? ((const double *)sums)[i] : (double)((const float *)sums)[i];
            is_finite = isfinite(sum);
            if (is_finite)
                totals[shift] += (long double)sum;
        }
        found->overflow = !is_finite;
    }
    const long double up = type == OPTGPU_F64 ? (long double)NORM_SHIFT_F64 : (long double)NORM_SHIFT_F32;
    found->squares += totals[SHIFTED_UP] / (up * up) + totals[UNSHIFTED] + totals[SHIFTED_DOWN] * (up * up);
}

static void add_findings(const gpu_sweep *work, int64_t n, const void *findings) {
    const int64_t groups = groups_for(work, n);
    if (work->sweep->goal == FIND_NORM)
        add_squares(findings, real_type(work->sweep), groups, work->found);
    int overflows = 0;
    for (int64_t group = 0; work->sweep->goal == FIND_OVERFLOW && group < groups; group++)
        overflows |= ((const int *)findings)[group];
    work->found->overflow |= overflows != 0;
}

static optgpu_status launch_whole(const gpu_sweep *work, void *findings) {
    const amp_sweep *sweep = work->sweep;
    return launch(work, work->gpu->stream, sweep->n, integer_address(sweep->x.base),
                  integer_address(sweep->y.base), findings);
}

static optgpu_status launch_and_collect(const gpu_sweep *work, void *findings, int64_t bytes) {
    gpu_session *gpu = work->gpu;
    TRY(optgpu_session_reserve_slot(gpu, gpu->slots, bytes));
    TRY(launch_whole(work, findings));
    TRY(gpu->backend->copy(gpu->device, gpu->stream, gpu->slots->pinned, findings, bytes));
    TRY(optgpu_session_wait(gpu));
    add_findings(work, work->sweep->n, gpu->slots->pinned);
    return OPTGPU_OK;
}

static optgpu_status sweep_device_arrays(const gpu_sweep *work) {
    const int64_t bytes = findings_bytes(work, work->sweep->n);
    if (bytes == 0)
        return launch_whole(work, NULL);
    void *findings = NULL;
    TRY(optgpu_pool_take(&work->gpu->pool, bytes, &findings));
    const optgpu_status status = launch_and_collect(work, findings, bytes);
    optgpu_pool_give_back(&work->gpu->pool, findings);
    return status;
}

static void prepare_chunk(void *user, const pipeline_chunk *chunk, void *findings) {
    memset(findings, 0, (size_t)findings_bytes(user, chunk->count));
}

static optgpu_status launch_chunk(void *user, const pipeline_chunk *chunk, void *findings) {
    return launch(user, chunk->stream, chunk->count, optgpu_chunk_address(chunk, 0),
                  optgpu_chunk_address(chunk, 1), findings);
}

static bool collect_chunk(void *user, const pipeline_chunk *chunk, const void *findings) {
    add_findings(user, chunk->count, findings);
    return true;
}

static pipeline_array flowing(const sweep_array *array, array_flow flow) {
    const int64_t bytes = type_bytes(array->type);
    return (pipeline_array){array->base, bytes, bytes, flow, .on_device = array->on_device};
}

optgpu_status optgpu_amp_sweep_on_gpu(gpu_session *gpu, const amp_sweep *sweep, amp_findings *found) {
    gpu_sweep work = {gpu, sweep, found};
    if (sweep->x.on_device && (sweep->y.on_device || !sweep->y.base))
        return sweep_device_arrays(&work);
    pipeline_array arrays[] = {flowing(&sweep->x, FLOW_IN), flowing(&sweep->y, FLOW_OUT)};
    pipeline chunks = {.session = gpu,
                       .items = sweep->n,
                       .array_count = COUNT_OF(arrays),
                       .arrays = arrays,
                       .host_threads = omp_get_max_threads(),
                       .most_items_per_chunk = sweep->n,
                       .control_bytes = larger(findings_bytes(&work, sweep->n), 1), /* no copy is empty */
                       .user = &work,
                       .prepare = prepare_chunk,
                       .launch = launch_chunk,
                       .collect = collect_chunk};
    optgpu_pipeline_plan(&chunks);
    TRY(optgpu_session_wait(gpu));
    return optgpu_pipeline_run(&chunks);
}
