/* The evaluator for long fits of few parameters. The host combines the systems of the stretches, in fp64. */
#define REAL_BITS 64
#include "core/host_prelude.h"

#include "linalg/kernel/packed.h"
#include "optim/gpu/evaluators.h"
#include "optim/large/budget.h"
#include "optim/large/data.h"
#include "optim/large/requests.h"

#include <stdlib.h>

enum { MOST_FITS_AT_ONCE = 1024 };

/* A larger window moves data no faster. */
#define WINDOW_BYTES (256 * MIB)

typedef struct {
    evaluator base;
    large_work work;
    device_data data;
    request_sender sender;
    char *stretch_systems;
    char *totals; /* a system of doubles for each item, then a row */
} fused_evaluator;

static void add_system(const large_work *work, const char *added, bool careful, double *total, double *row) {
    const int n = (int)work->n;
    for (int entry = careful ? AT(n, n) : 0; entry < EVALUATION_SIZE(n); entry++)
        total[entry] += real_at(work->job->type, added, entry);
    for (int i = 0; careful && i < n; i++) {
        for (int j = 0; j <= n; j++)
            row[j] = j >= i ? real_at(work->job->type, added, AT(i, j)) : 0;
        triangle_add_row(n, total, row);
    }
}

static optgpu_status add_rows(fused_evaluator *fused, const request_group *group, int64_t first_row,
                              int64_t rows) {
    large_work *work = &fused->work;
    const bool careful = group->kind == WANTS_TRIANGLE;
    stretch_arguments arguments = {.requests = group->on_device,
                                   .results = integer_address(fused->stretch_systems)};
    optgpu_cut_into_stretches(work, group->count, rows, &arguments);
    TRY(optgpu_data_fetch(&fused->data, group->requests, first_row, &arguments));
    TRY(optgpu_launch_on_stretches(work, careful ? ROLE_FUSED_TRIANGLES : ROLE_FUSED_SUMS, &arguments));
    TRY(optgpu_session_wait(work->gpu));
    const int64_t size = EVALUATION_SIZE(work->n);
    double *totals = (double *)fused->totals;
    for (int64_t k = 0; k < group->count * arguments.stretches; k++)
        add_system(work, fused->stretch_systems + k * size * work->real_bytes, careful,
                   totals + k / arguments.stretches * size, totals + group->count * size);
    return OPTGPU_OK;
}

static optgpu_status evaluate_group(evaluator *self, const request_group *group) {
    fused_evaluator *fused = (fused_evaluator *)self;
    const large_work *work = &fused->work;
    const int64_t size = EVALUATION_SIZE(work->n),
                  most_rows = optgpu_data_most_rows(&fused->data, group->count);
    double *totals = (double *)fused->totals;
    fill_reals((int)(group->count * size), totals, 0);
    for (int64_t row = 0; row < group->rows; row += most_rows)
        TRY(add_rows(fused, group, row, smaller(most_rows, group->rows - row)));
    for (int64_t k = 0; k < group->count; k++)
        for (int64_t entry = 0; entry < size; entry++)
            set_real(work->job->type, group->requests[k].system, entry, totals[k * size + entry]);
    return optgpu_session_wait(work->gpu);
}

static optgpu_status evaluate(evaluator *self, evaluation *list, int64_t count) {
    return optgpu_evaluate_in_groups(&((fused_evaluator *)self)->sender, list, count, evaluate_group, self);
}

static optgpu_status survey(evaluator *self, int64_t first, int64_t count, fit_survey *surveys) {
    return optgpu_data_survey(&((fused_evaluator *)self)->data, first, count, surveys);
}

static void close_evaluator(evaluator *self) {
    optgpu_large_release(&((fused_evaluator *)self)->work);
    free(self);
}

optgpu_status optgpu_open_fused_evaluator(evaluator **model, gpu_session *gpu, const fit_job *job) {
    const int64_t budget = memory_budget(job, &gpu->description),
                  point_bytes = larger(host_bytes_per_point(job), 1);
    const int64_t window_bytes = smaller(smaller(budget, WINDOW_BYTES), gpu->description.largest_allocation);
    const int64_t window = window_bytes / point_bytes / FEWEST_ROWS_AT_ONCE * FEWEST_ROWS_AT_ONCE;
    if (window == 0)
        return refuse_memory_limit(job, FEWEST_ROWS_AT_ONCE * point_bytes, "");
    fused_evaluator *fused = calloc(1, sizeof *fused);
    if (!fused)
        return FAIL_NO_MEMORY("the fit");
    const int64_t items = smaller(smaller(job->fits, MOST_FITS_AT_ONCE), window / FEWEST_ROWS_AT_ONCE);
    fused->base =
        (evaluator){.most_at_once = items, .survey = survey, .evaluate = evaluate, .close = close_evaluator};
    fused->work = optgpu_large_work(gpu, job);
    *model = &fused->base;
    large_work *work = &fused->work;
    const int64_t size = EVALUATION_SIZE(work->n);
    TRY(optgpu_large_take(work, MEMORY_PINNED, optgpu_most_stretches(work, items) * size * work->real_bytes,
                          &fused->stretch_systems));
    TRY(optgpu_large_take(work, MEMORY_PINNED, (items + 1) * size * (int64_t)sizeof(double), &fused->totals));
    TRY(optgpu_sender_open(&fused->sender, work, items, INT64_MAX, false));
    return optgpu_data_open(&fused->data, work, items, budget, window);
}
