#include "optim/callback/differences.h"

#include "optim/callback/probe.h"

#include <math.h>
#include <string.h>

/* The shifted parameters and their values stay in a cache. A device gets more, since each call waits for it. */
enum { REALS_PER_THREAD = 1 << 16, REALS_FOR_DEVICE = 1 << 22 };

/* A second difference within this many roundings of its values is no bend. */
enum { SECOND_DIFFERENCE_ROUNDINGS = 4 };

typedef struct {
    int64_t position; /* of its fit in the block */
    int j;
    int64_t near, far; /* positions in the call list; the same for a forward difference */
} column;

/* The columns whose probes are called together. */
typedef struct {
    const fit_job *job;
    const row_block *block;
    column *columns;
    int64_t count;
    call_list list;
} column_group;

static int64_t add_point(column_group *group, const evaluation *request, int j, double value) {
    const fit_job *job = group->job;
    const int64_t n = job->model->parameter_count, at = group->list.count++;
    void *parameters = reals_from(job->type, group->list.parameters, at * n);
    memcpy(parameters, request->parameters, (size_t)(n * type_bytes(job->type)));
    set_real(job->type, parameters, j, value);
    ((int64_t *)group->list.fits)[at] = request->fit;
    group->list.undefined[at] = false;
    return at;
}

static void *entries_of(const column_group *group, int64_t position, int j) {
    const row_block *block = group->block;
    return reals_from(group->job->type, block->jacobian,
                      (position * group->job->model->parameter_count + j) * block->rows);
}

static void clear_column(const column_group *group, int64_t position, int j) {
    memset(entries_of(group, position, j), 0, (size_t)(group->block->rows * type_bytes(group->job->type)));
}

static double greater(double greatest, double value) { return value > greatest ? value : greatest; }

/* Through three points it is the slope of their parabola. A row that is not finite at the parameters themselves
 * is missing, or rejects the step anyway. */
static inline __attribute__((always_inline)) void difference_column(optgpu_type type, const column_group *group,
                                                                    column c) {
    const row_block *block = group->block;
    const evaluation *request = &block->requests[c.position];
    probe_findings found = request->findings[c.j];
    found.near_failed = greater(found.near_failed, group->list.undefined[c.near]);
    found.far_failed = greater(found.far_failed, group->list.undefined[c.far]);
    const bool is_defined = found.near_failed == 0 && found.far_failed == 0;
    const double here = real_at(type, request->parameters, c.j), near_step = request->probes[c.j].near - here,
                 far_step = c.far == c.near ? near_step : request->probes[c.j].far - here,
                 correction = c.far == c.near ? 0 : near_step / (far_step - near_step),
                 rounding = SECOND_DIFFERENCE_ROUNDINGS * group->job->model_precision / fabs(near_step);
    const void *values = reals_from(type, block->values, c.position * block->rows),
               *near_values = reals_from(type, group->list.values, c.near * block->rows),
               *far_values = reals_from(type, group->list.values, c.far * block->rows);
    void *entries = entries_of(group, c.position, c.j);
    const int64_t rows = is_defined ? rows_within(group->job, request->fit, block->first_row, block->rows) : 0;
    for (int64_t i = 0; i < rows; i++) {
        const double value = real_at(type, values, i),
                     near_slope = (real_at(type, near_values, i) - value) / near_step,
                     far_slope = (real_at(type, far_values, i) - value) / far_step,
                     bend = correction * (near_slope - far_slope);
        set_real(type, entries, i, near_slope + bend);
        if (isfinite(bend)) {
            found.slope = greater(found.slope, fabs(near_slope + bend));
            found.bend = greater(found.bend, fabs(bend) - rounding * fabs(value));
        } else if (isfinite(value)) {
            found.near_failed = greater(found.near_failed, !isfinite(near_slope));
            found.far_failed = greater(found.far_failed, !isfinite(far_slope));
        }
    }
    /* The cost must not suffer from a probe that is going to be moved. */
    if (found.near_failed > 0 || found.far_failed > 0)
        clear_column(group, c.position, c.j);
    request->findings[c.j] = found;
}

static optgpu_status finish_group(model_caller *caller, column_group *group) {
    TRY(optgpu_call_model(caller, &group->list));
    const int threads = group->job->cpu_threads;
#pragma omp parallel for num_threads(threads) if (threads > 1 && \
                                                  group->count * group->list.rows > REALS_PER_THREAD)
    for (int64_t k = 0; k < group->count; k++) {
        if (group->job->type == OPTGPU_F64)
            difference_column(OPTGPU_F64, group, group->columns[k]);
        else
            difference_column(OPTGPU_F32, group, group->columns[k]);
    }
    group->count = group->list.count = 0;
    return OPTGPU_OK;
}

static optgpu_status reserve_points(const fit_job *job, difference_scratch *room, int64_t points,
                                    int64_t rows) {
    TRY(reserve_scratch(&room->columns, points * (int64_t)sizeof(column)));
    TRY(reserve_scratch(&room->fits, points * (int64_t)sizeof(int64_t)));
    TRY(reserve_scratch(&room->parameters, points * job->model->parameter_count * type_bytes(job->type)));
    TRY(reserve_scratch(&room->undefined, points * (int64_t)sizeof(bool)));
    return reserve_scratch(&room->values, points * rows * type_bytes(job->type));
}

optgpu_status optgpu_take_differences(model_caller *caller, difference_scratch *room, const row_block *block) {
    const fit_job *job = caller->job;
    const int n = job->model->parameter_count;
    const int64_t reals = caller->stream ? REALS_FOR_DEVICE : REALS_PER_THREAD,
                  most_points =
                      smaller(caller->threads * larger(reals / (block->rows + n), 2), 2 * n * block->count);
    TRY(reserve_points(job, room, most_points, block->rows));
    column_group group = {job, block, room->columns.memory,
                          .list = {.fits = room->fits.memory,
                                   .parameters = room->parameters.memory,
                                   .undefined = room->undefined.memory,
                                   .first_row = block->first_row,
                                   .rows = block->rows,
                                   .values = room->values.memory}};
    for (int64_t k = 0; k < block->count; k++) {
        const evaluation *request = &block->requests[k];
        for (int j = 0; j < n; j++) {
            const probe at = request->probes[j];
            const double here = real_at(job->type, request->parameters, j);
            if (at.near == here || block->undefined[k]) {
                clear_column(&group, k, j);
                continue;
            }
            if (group.list.count + 1 + (at.far != here) > most_points)
                TRY(finish_group(caller, &group));
            const int64_t near = add_point(&group, request, j, at.near),
                          far = at.far == here ? near : add_point(&group, request, j, at.far);
            group.columns[group.count++] = (column){k, j, near, far};
        }
    }
    return finish_group(caller, &group);
}

void optgpu_release_differences(difference_scratch *room) {
    free(room->columns.memory);
    free(room->fits.memory);
    free(room->parameters.memory);
    free(room->undefined.memory);
    free(room->values.memory);
}
