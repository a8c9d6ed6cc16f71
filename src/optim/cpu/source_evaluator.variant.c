/* Evaluates a row source for the lockstep driver. A block holds all rows of several fits, or some rows of one.
 */
#include "core/error.h"
#include "optim/cpu/evaluators.h"
#include "optim/cpu/solve.h"
#include "optim/cpu/team.h"

#include <omp.h>
#include <string.h>

enum {
    /* A block is still in a cache when it is reduced. */
    BLOCK_BYTES_PER_THREAD = 1 << 20,
    /* Fits up to this size stay whole, so that each thread can have one. */
    LARGEST_WHOLE_FIT_BYTES = 8 << 20,
    /* With more, a pass for the cost is cheap beside the differences, even if the source must repeat it. */
    LEAST_COLUMNS_FOR_COST_FIRST = 8
};

typedef struct {
    cpu_evaluator cpu;
    row_source *source;
    int64_t block_rows, block_fits;
    workspace space;
    real *values, *jacobian;
    bool *undefined;
    evaluation *chosen; /* the requests of one pass */
    row_team teams[];
} source_evaluator;

/* One fit's part of a block. */
typedef struct {
    const row_block *block;
    int64_t position;
} block_part;

static void read_block(void *source, int member, row_tile *tile, int64_t first, int count) {
    (void)member;
    const block_part *part = source;
    const row_block *block = part->block;
    const int64_t row = first - block->first_row, rows_before = part->position * block->rows;
    const real *values = block->values, *jacobian = block->jacobian;
    tile_from_values(tile, &block->requests[part->position], values + rows_before + row,
                     jacobian ? jacobian + rows_before * tile->n + row : NULL, block->rows, count);
}

static void reduce_part(const fit_job *job, row_team *team, const row_block *block, int64_t position) {
    const evaluation *request = &block->requests[position];
    if (block->undefined[position]) {
        fill_reals(EVALUATION_SIZE(team->n), request->system, (real)NAN);
        return;
    }
    const int64_t points = job_points_of(job, request->fit), end = block->first_row + block->rows;
    if (block->first_row == 0)
        team_begin(team, request, !block->jacobian);
    team_add_rows(team, read_block, &(block_part){block, position}, block->first_row, smaller(end, points));
    if (end >= points)
        team_finish(team);
}

static void reduce_block(source_evaluator *self, const row_block *block) {
    if (self->cpu.teams == 1 || block->count == 1) {
        for (int64_t k = 0; k < block->count; k++)
            reduce_part(self->cpu.job, self->teams, block, k);
        return;
    }
#pragma omp parallel for num_threads(self->cpu.teams) schedule(guided)
    for (int64_t k = 0; k < block->count; k++)
        reduce_part(self->cpu.job, &self->teams[omp_get_thread_num()], block, k);
}

static optgpu_status run_pass(source_evaluator *self, int64_t count, bool only_cost) {
    const evaluation *requests = self->chosen;
    const fit_job *job = self->cpu.job;
    int64_t longest = self->source->needs_all_rows ? job->points : 0;
    for (int64_t k = 0; k < count; k++)
        longest = larger(longest, job_points_of(job, requests[k].fit));
    memset(self->undefined, 0, (size_t)count * sizeof *self->undefined);
    row_block block = {requests, count, .values = self->values, .jacobian = only_cost ? NULL : self->jacobian,
                       .undefined = self->undefined};
    do {
        block.rows = smaller(longest - block.first_row, self->block_rows);
        if (block.rows > 0)
            TRY(self->source->fill(self->source, &block));
        reduce_block(self, &block);
        block.first_row += block.rows;
    } while (block.first_row < longest && !self->undefined[0]);
    return OPTGPU_OK;
}

static bool takes_cost_first(const source_evaluator *self, const evaluation *request) {
    const fit_job *job = self->cpu.job;
    return self->source->jacobian_error > 0 && isfinite(request->useful_cost) &&
           (job->points <= self->block_rows || job->model->parameter_count >= LEAST_COLUMNS_FOR_COST_FIRST);
}

/* The two passes follow each other, so that the source may remember the values of the first. */
static optgpu_status evaluate_group(source_evaluator *self, const evaluation *group, int64_t size) {
    const int cost = AT(self->teams->n, self->teams->n);
    int64_t count = 0;
    for (const evaluation *request = group; request < group + size; request++)
        if (takes_cost_first(self, request))
            self->chosen[count++] = *request;
    if (count > 0)
        TRY(run_pass(self, count, true));
    count = 0;
    for (const evaluation *request = group; request < group + size; request++)
        if (!takes_cost_first(self, request) || (double)((real *)request->system)[cost] <= request->useful_cost)
            self->chosen[count++] = *request;
    return count > 0 ? run_pass(self, count, false) : OPTGPU_OK;
}

static optgpu_status evaluate(evaluator *base, evaluation *list, int64_t count) {
    source_evaluator *self = (source_evaluator *)base;
    for (int64_t first = 0; first < count; first += self->block_fits)
        TRY(evaluate_group(self, list + first, smaller(count - first, self->block_fits)));
    return OPTGPU_OK;
}

static void close_evaluator(evaluator *base) {
    source_evaluator *self = (source_evaluator *)base;
    for (int k = 0; k < self->cpu.teams; k++)
        team_release(&self->teams[k]);
    free(self->space.memory);
    free(self);
}

static int64_t row_bytes(const fit_job *job) {
    return (job->model->parameter_count + 1) * (int64_t)sizeof(real);
}

static bool has_small_fits(const fit_job *job) {
    return job->points <= LARGEST_WHOLE_FIT_BYTES / row_bytes(job);
}

static void shape_blocks(source_evaluator *self) {
    const cpu_evaluator *cpu = &self->cpu;
    const int64_t rows_per_thread = BLOCK_BYTES_PER_THREAD / row_bytes(cpu->job), points = cpu->job->points;
    if (self->source->needs_all_rows || has_small_fits(cpu->job)) {
        self->block_rows = points;
        self->block_fits =
            smaller(cpu->teams * larger(rows_per_thread / larger(points, 1), 1), cpu->base.most_at_once);
    } else {
        const int64_t rows = cpu->team_size * round_up(larger(rows_per_thread, 1), TILE);
        self->block_rows = smaller(cpu->uses_lapack ? round_up(rows, self->teams->panel_rows) : rows, points);
        self->block_fits = 1;
    }
}

static void lay_out(source_evaluator *self) {
    const int64_t rows = self->block_fits * self->block_rows;
    CARVE(&self->space, self->values, rows);
    CARVE(&self->space, self->jacobian, rows * self->cpu.job->model->parameter_count);
    CARVE(&self->space, self->undefined, self->block_fits);
    CARVE(&self->space, self->chosen, self->block_fits);
}

static bool allocate_blocks(source_evaluator *self) {
    if (self->block_rows > INT64_MAX / 2 / row_bytes(self->cpu.job))
        return false;
    lay_out(self);
    if (!allocate_measured(&self->space))
        return false;
    lay_out(self);
    return true;
}

optgpu_status VARIANT(optgpu_open_source_evaluator)(evaluator **model, const fit_job *job, row_source *rows) {
    const cpu_evaluator cpu = plan_cpu_evaluator(job, !has_small_fits(job));
    source_evaluator *self = allocate_cleared(sizeof *self + (size_t)cpu.teams * sizeof *self->teams);
    if (!self)
        return FAIL_NO_MEMORY("the fit's workspace");
    self->cpu = cpu;
    self->source = rows;
    *model = &self->cpu.base;
    (*model)->jacobian_error = rows->jacobian_error;
    (*model)->evaluate = evaluate;
    (*model)->close = close_evaluator;
    for (int k = 0; k < cpu.teams; k++)
        if (!team_init(&self->teams[k], job, cpu.team_size, cpu.uses_lapack))
            return FAIL_NO_MEMORY("the fit's workspace");
    shape_blocks(self);
    if (allocate_blocks(self))
        return OPTGPU_OK;
    return FAIL_NO_MEMORY(rows->needs_all_rows
                              ? "a whole Jacobian, which a callback with OPTGPU_ROW_BLOCKS avoids"
                              : "a block of the Jacobian");
}
