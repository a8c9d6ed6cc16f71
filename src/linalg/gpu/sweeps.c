#include "linalg/gpu/sweeps.h"

#include "gemm/product.h"
#include "gpu/builtin.h"
#include "gpu/staging.h"

#include <math.h>

enum { GROUPS_PER_UNIT = 8, SURVEY_ROWS_PER_THREAD = 8, LONGEST_RUN = 16, REGISTERS = 65536 };

static matrix_view view_of(dense a) {
    return (matrix_view){
        .address = integer_address(a.base), .row_step = row_step(a), .column_step = column_step(a)};
}

static builtin_kernel start_kernel(const char *file, const char *entry, optgpu_type type) {
    builtin_kernel kernel = {.file = file, .entry = entry};
    optgpu_builtin_define(&kernel, "REAL_BITS", 8 * type_bytes(type));
    optgpu_builtin_define_type(&kernel, "SUM", type);
    return kernel;
}

#define LAUNCH(work, kernel, groups, threads, args) \
    ATTEMPT(work, optgpu_builtin_launch((work)->gpu, (work)->gpu->stream, &(kernel), \
                                        (kernel_launch){NULL, groups, threads, &(args), sizeof(args)}))

/* The bits that count to `count`, but at most `most`. */
static int64_t bits_for(int64_t count, int64_t most) {
    int64_t bits = 0;
    while (bits < most && (int64_t)1 << bits < count)
        bits++;
    return bits;
}

void optgpu_move_on_gpu(linalg_work *work, dense to, dense from, move_options options) {
    move_arguments args = {.rows = to.rows,
                           .columns = to.columns,
                           .to = view_of(to),
                           .from = view_of(from),
                           .to_form = to.form,
                           .from_form = from.form,
                           .seed = options.seed};
    if (options.factors)
        args.factors =
            integer_address(copy_like(work, to, column_at((double *)options.factors, to.columns)).base);
    if (options.row_order) {
        const int64_t bytes = to.rows * (int64_t)sizeof(int64_t);
        void *order = optgpu_take_scratch(work, true, bytes);
        ATTEMPT(work, optgpu_upload(work->gpu, order, bytes, optgpu_pack_contiguous, options.row_order));
        args.row_order = integer_address(order);
    }
    /* Tiles are nearly square, unless the matrix is thin. */
    args.row_bits = bits_for(to.rows, MOVE_TILE_BITS - bits_for(to.columns, MOVE_TILE_BITS / 2));
    const int64_t groups = divide_up(to.rows, (int64_t)1 << args.row_bits) *
                           divide_up(to.columns, (int64_t)1 << (MOVE_TILE_BITS - args.row_bits));
    const builtin_kernel kernel = start_kernel("linalg/kernel/move.h", "move_matrix", to.type);
    LAUNCH(work, kernel, groups, SWEEP_THREADS, args);
}

void optgpu_survey_on_gpu(linalg_work *work, dense a, double scale, column_survey found) {
    const int64_t thread_bits = bits_for(SWEEP_THREADS, SWEEP_THREADS);
    survey_arguments args = {.rows = a.rows,
                             .columns = a.columns,
                             .a = view_of(a),
                             .form = a.form,
                             .column_bits = row_step(a) > 1 ? bits_for(a.columns, 5)
                                                            : thread_bits - bits_for(a.rows, thread_bits),
                             .scale = as_sum(a.type, scale)};
    const int64_t across = divide_up(a.columns, (int64_t)1 << args.column_bits);
    const int64_t wanted = divide_up(GROUPS_PER_UNIT * work->gpu->description.compute_units, across);
    args.stretch_rows =
        round_up(divide_up(a.rows, wanted), SURVEY_ROWS_PER_THREAD * (SWEEP_THREADS >> args.column_bits));
    const int64_t stretches = divide_up(a.rows, args.stretch_rows);
    const dense results = optgpu_new_like(work, a, SURVEY_RESULTS, stretches * a.columns);
    args.results = integer_address(results.base);
    const builtin_kernel kernel = start_kernel("linalg/kernel/survey.h", "survey_columns", a.type);
    LAUNCH(work, kernel, across * stretches, SWEEP_THREADS, args);
    const dense parts = host_copy(work, a.type, results);
    for (int64_t part = 0; part < parts.columns && work->status == OPTGPU_OK; part += a.columns) {
        for (int64_t j = 0; j < a.columns; j++) {
            found.largest[j] = fmax(found.largest[j], value_at(parts, SURVEY_LARGEST, part + j));
            found.sums[j] += value_at(parts, SURVEY_SUM, part + j);
            found.squares[j] += value_at(parts, SURVEY_SQUARES, part + j);
        }
    }
}

/* Only CUDA's threads have registers for 64 values. */
int64_t optgpu_widest_substitution(const gpu_session *gpu) {
    return gpu->backend == &optgpu_cuda_backend ? 64 : 32;
}

/* Backwards, an upper triangle is a lower one. */
static matrix_view reversed(dense a, bool with_columns) {
    matrix_view view = view_of(a);
    view.address = integer_address(address_of(a, a.rows - 1, with_columns ? a.columns - 1 : 0));
    view.row_step = -view.row_step;
    view.column_step = with_columns ? -view.column_step : view.column_step;
    return view;
}

void optgpu_substitute_on_gpu(linalg_work *work, dense t, dense b) {
    if (work->status != OPTGPU_OK)
        return;
    const device_description *device = &work->gpu->description;
    const bool is_upper = t.form & HAS_ABOVE;
    /* Few right-hand sides do not repay a kernel for their width. */
    const bool is_few = b.columns < SUBSTITUTE_THREADS || device->subgroup_size == 1;
    const int64_t width = round_up(t.rows, is_few ? 32 : t.rows <= 4 ? 4 : 8);
    const int64_t run = b.by_rows || is_few ? 0 : smaller(width & -width, LONGEST_RUN);
    const int64_t registers = width * type_bytes(b.type) / 4 + (run ? 48 : 40);
    const int64_t resident = clamped(REGISTERS / SUBSTITUTE_THREADS / registers, 2, GROUPS_PER_UNIT);
    /* Each group first loads the triangle, so a wide one should serve many columns. */
    const int64_t waves = width > 32 ? 1 : 16;
    const int64_t tiles = divide_up(b.columns, SUBSTITUTE_THREADS);
    substitute_arguments args = {
        .n = t.rows,
        .columns = b.columns,
        .t = is_upper ? reversed(t, true) : view_of(t),
        .b = is_upper ? reversed(b, false) : view_of(b),
        .has_ones = t.form & HAS_ONES,
        .columns_per_group = SUBSTITUTE_THREADS * divide_up(tiles, waves * resident * device->compute_units)};
    builtin_kernel kernel = start_kernel("linalg/kernel/substitute.h", "substitute", b.type);
    optgpu_builtin_define(&kernel, "WIDTH", width);
    optgpu_builtin_define(&kernel, "RUN", run);
    optgpu_builtin_define(&kernel, "RESIDENT_GROUPS", resident);
    LAUNCH(work, kernel, divide_up(b.columns, args.columns_per_group), SUBSTITUTE_THREADS, args);
}
