/* optgpu_fit_check_jacobian: the callback's Jacobian beside the central differences that a fit would take. */
#include "core/traps.h"
#include "gpu/context.h"
#include "optim/callback/differences.h"
#include "optim/callback/steps.h"
#include "optim/describe.h"
#include "optim/mirror.h"

#include <math.h>
#include <string.h>

enum { BLOCK_REALS = 1 << 20 };

/* The margins on the rounding of the values, and on the steps' own estimate, which is cautious already. */
enum { MARGIN_FOR_VALUES = 4, MARGIN_FOR_ESTIMATES = 2 };

/* With a tolerance of this share of a column, one that is doubled or left out might pass. */
#define USELESS_TOLERANCE 0.5

/* As a share of a parameter's span. Bounds that are closer may hide its effect. */
#define LONG_STEP 0.05

typedef struct {
    double given, difference;
    int64_t row;
} entry;

typedef struct {
    entry worst;
    double largest; /* of both versions' entries */
    double largest_given;
    bool has_turned; /* Over one of this fit's steps the slope changed by its own size. */
} column_comparison;

typedef struct {
    int64_t fit, row, parameter;
    entry at;
    double error;  /* as a share of the column's largest entry */
    double excess; /* the part of it that the differences' own error cannot explain */
} finding;

typedef struct {
    optgpu_context *ctx;
    model_caller caller;
    difference_scratch room;
    step_plan steps;
    column_comparison *columns;
    int64_t block_rows;
    void *values, *given, *differences, *lower, *upper;
    finding worst;
    finding unjudged; /* the first column whose differences are too poor */
    bool has_unjudged;
} checker;

static double gap_of(entry at) {
    return isfinite(at.given) ? fabs(at.given - at.difference) : (double)INFINITY;
}

/* Rows whose value is not finite count as missing. Returns how many others there are. */
static int64_t compare_block(checker *self, const row_block *block, double *largest_value) {
    const fit_job *job = self->caller.job;
    int64_t compared = 0;
    for (int j = 0; j < job->model->parameter_count; j++) {
        column_comparison *column = &self->columns[j];
        for (int64_t i = 0; i < block->rows; i++) {
            const double value = real_at(job->type, block->values, i);
            const entry at = {real_at(job->type, self->given, j * block->rows + i),
                              real_at(job->type, block->jacobian, j * block->rows + i), block->first_row + i};
            if (!isfinite(value))
                continue;
            compared += j == 0;
            *largest_value = fmax(*largest_value, fabs(value));
            column->largest =
                fmax(column->largest, fmax(fabs(at.difference), isfinite(at.given) ? fabs(at.given) : 0));
            column->largest_given = fmax(column->largest_given, fabs(at.given));
            if (gap_of(at) > gap_of(column->worst))
                column->worst = at;
        }
    }
    return compared;
}

static optgpu_status compare_rows(checker *self, int64_t fit, double *largest_value) {
    const fit_job *job = self->caller.job;
    const evaluation request = {.fit = fit,
                                .parameters = self->steps.parameters,
                                .probes = self->steps.probes,
                                .findings = self->steps.findings};
    for (int j = 0; j < job->model->parameter_count; j++)
        self->columns[j] = (column_comparison){.has_turned = self->columns[j].has_turned};
    bool undefined = false;
    int64_t compared = 0;
    for (int64_t first = 0; first < job_points_of(job, fit) && !undefined; first += self->block_rows) {
        const row_block block = {
            &request,          1,         first, rows_within(job, fit, first, self->block_rows), self->values,
            self->differences, &undefined};
        const call_list list = {1,          &fit,         request.parameters, &undefined, first,
                                block.rows, self->values, self->given,        false};
        TRY(optgpu_call_model(&self->caller, &list));
        TRY(optgpu_take_differences(&self->caller, &self->room, &block));
        compared += undefined ? 0 : compare_block(self, &block, largest_value);
    }
    if (undefined || compared == 0)
        return FAIL_AT(OPTGPU_INVALID_DATA, fit,
                       "the model is undefined at the parameters of the fit with index %" PRId64, fit);
    return OPTGPU_OK;
}

static optgpu_status read_box(checker *self, int64_t fit) {
    const fit_job *job = self->caller.job;
    const void *lower = job_array_at(job, &job->limits[LIMIT_LOWER], fit),
               *upper = job_array_at(job, &job->limits[LIMIT_UPPER], fit);
    const int32_t *fixed = job_array_at(job, &job->limits[LIMIT_FIXED], fit);
    for (int j = 0; j < job->model->parameter_count; j++) {
        const double value = real_at(job->type, self->steps.parameters, j),
                     low = lower ? real_at(job->type, lower, j) : -(double)INFINITY,
                     high = upper ? real_at(job->type, upper, j) : (double)INFINITY;
        if (!(isfinite(value) && low <= value && value <= high))
            return FAIL_AT(OPTGPU_INVALID_DATA, fit,
                           "the parameter at index %d of the fit with index %" PRId64
                           " is not finite or not within its bounds",
                           j, fit);
        set_real(job->type, self->lower, j, fixed && fixed[j] ? value : low);
        set_real(job->type, self->upper, j, fixed && fixed[j] ? value : high);
    }
    return OPTGPU_OK;
}

static double span_of(const checker *self, int j) {
    return fmax(fabs(real_at(self->caller.job->type, self->steps.parameters, j)), 1);
}

/* How far an entry of the differences may be off. `size` is that of the model's largest value. */
static double tolerance_of(const checker *self, int j, double step, double size) {
    const double precision = self->caller.job->model_precision;
    const probe_findings *found = &self->steps.findings[j];
    /* A long step that finds no effect may have passed over it. */
    const double trusted_step = found->slope > 0 ? step : fmin(step, LONG_STEP * span_of(self, j)),
                 doubt = fmax(MARGIN_FOR_ESTIMATES * self->steps.columns[j].error * found->slope,
                              MARGIN_FOR_VALUES * precision * size / trusted_step);
    /* A bend may also be noise, or the third derivative's. */
    return doubt + cbrt(precision) * found->slope + 2 * found->bend;
}

/* Whether both versions say that the column is as good as zero, which leaves nothing to compare. */
static bool is_flat(const checker *self, int j, double step, double size) {
    const fit_job *job = self->caller.job;
    const column_comparison *column = &self->columns[j];
    const double span = span_of(self, j),
                 room = real_at(job->type, self->upper, j) - real_at(job->type, self->lower, j);
    const probe_findings *found = &self->steps.findings[j];
    const bool slope_is_rounding = found->slope <= sqrt(job->model_precision) * found->bend ||
                                   found->slope * step <= MARGIN_FOR_VALUES * job->model_precision * size;
    const bool is_stationary = column->largest_given == 0 && column->has_turned && slope_is_rounding;
    return room >= LONG_STEP * span && (is_stationary || column->largest * span <= job->model_precision * size);
}

static void judge_columns(checker *self, int64_t fit, double size) {
    const fit_job *job = self->caller.job;
    for (int j = 0; j < job->model->parameter_count; j++) {
        const column_comparison *column = &self->columns[j];
        const double step = fabs(self->steps.probes[j].near - real_at(job->type, self->steps.parameters, j)),
                     gap = gap_of(column->worst);
        if (step == 0)
            continue;
        const double tolerance = tolerance_of(self, j, step, size),
                     scale = column->largest > 0 ? column->largest : 1, error = gap / scale,
                     excess = isinf(gap) ? gap : fmax(gap - tolerance, 0) / scale;
        if (excess > self->worst.excess || (excess == self->worst.excess && error > self->worst.error))
            self->worst = (finding){fit, column->worst.row, j, column->worst, error, excess};
        if (!self->has_unjudged && tolerance >= USELESS_TOLERANCE * self->steps.findings[j].slope &&
            !is_flat(self, j, step, size)) {
            self->unjudged = (finding){fit, column->worst.row, j, column->worst, error, 0};
            self->has_unjudged = true;
        }
    }
}

static optgpu_status check_fit(checker *self, int64_t fit) {
    const fit_job *job = self->caller.job;
    step_plan *steps = &self->steps;
    steps->parameters = job_array_at(job, &job->results[RESULT_PARAMETERS], fit);
    TRY(read_box(self, fit));
    optgpu_begin_steps(steps);
    optgpu_finish_with_central_steps(steps);
    steps->wants_best_steps = true;
    memset(self->columns, 0, (size_t)job->model->parameter_count * sizeof *self->columns);
    step_review review = STEPS_CHANGED;
    double size = 0;
    while (review == STEPS_CHANGED) {
        optgpu_place_probes(steps);
        TRY(compare_rows(self, fit, &size));
        for (int j = 0; j < job->model->parameter_count; j++) {
            steps->columns[j].length = steps->findings[j].slope;
            self->columns[j].has_turned |= 2 * steps->findings[j].bend > steps->findings[j].slope;
        }
        review = optgpu_review_steps(steps, size, (double)INFINITY);
    }
    if (review == STEPS_UNDEFINED)
        return FAIL_AT(OPTGPU_INVALID_DATA, fit,
                       "the model is undefined on both sides of a parameter of the fit with index %" PRId64,
                       fit);
    judge_columns(self, fit, size);
    return OPTGPU_OK;
}

static bool allocate(checker *self, const fit_job *job) {
    const size_t n = (size_t)job->model->parameter_count, bytes = (size_t)type_bytes(job->type);
    self->block_rows =
        job->model->flags & OPTGPU_ROW_BLOCKS ? smaller(BLOCK_REALS / (int64_t)n, job->points) : job->points;
    self->values = calloc((size_t)self->block_rows, bytes);
    self->given = calloc((size_t)self->block_rows, n * bytes);
    self->differences = calloc((size_t)self->block_rows, n * bytes);
    self->lower = calloc(n, bytes);
    self->upper = calloc(n, bytes);
    self->columns = calloc(n, sizeof *self->columns);
    self->steps = (step_plan){.job = job,
                              .lower = self->lower,
                              .upper = self->upper,
                              .columns = calloc(n, sizeof(column_steps)),
                              .probes = calloc(n, sizeof(probe)),
                              .findings = calloc(n, sizeof(probe_findings))};
    return self->values && self->given && self->differences && self->lower && self->upper && self->columns &&
           self->steps.columns && self->steps.probes && self->steps.findings;
}

static optgpu_status check_fits(void *user, const fit_job *job, job_outcome *outcome) {
    (void)outcome;
    checker *self = user;
    TRY(optgpu_caller_open(&self->caller, self->ctx, job));
    optgpu_status status = allocate(self, job) ? OPTGPU_OK : FAIL_NO_MEMORY("two copies of the Jacobian");
    for (int64_t fit = 0; fit < job->fits && status == OPTGPU_OK; fit++)
        status = job_points_of(job, fit) > 0 ? check_fit(self, fit) : OPTGPU_OK;
    void *const blocks[] = {self->values,        self->given,        self->differences,
                            self->lower,         self->upper,        self->columns,
                            self->steps.columns, self->steps.probes, self->steps.findings};
    for (int k = 0; k < COUNT_OF(blocks); k++)
        free(blocks[k]);
    optgpu_release_differences(&self->room);
    optgpu_caller_close(&self->caller);
    return status;
}

optgpu_status optgpu_fit_check_jacobian(optgpu_fit *fit, int64_t fits, int64_t points, const void *parameters,
                                        int64_t *worst, double *error) {
    REQUIRE_POINTER(fit);
    REQUIRE_POINTER(parameters);
    if (fits < 1 || points < 1)
        return FAIL(OPTGPU_INVALID_ARGUMENT,
                    "fits is %" PRId64 " and points is %" PRId64 ", but both must be positive", fits, points);
    if (!(fit->model->flags & OPTGPU_HAS_JACOBIAN))
        return FAIL(OPTGPU_INVALID_ARGUMENT, "the plan's model is not a callback with OPTGPU_HAS_JACOBIAN");
    TRY(optgpu_context_locate(fit->ctx, "worst", worst, &(bool){false}));
    TRY(optgpu_context_locate(fit->ctx, "error", error, &(bool){false}));
    WITHOUT_TRAPS(threads_of(fit));
    fit_job job;
    TRY(optgpu_describe_check(fit, fits, points, parameters, &job));
    checker self = {.ctx = fit->ctx};
    TRY(optgpu_work_on_mirror(fit->ctx, &job, false, check_fits, &self, &(job_outcome){0}));
    const finding found = self.worst.excess == 0 && self.has_unjudged ? self.unjudged : self.worst;
    if (worst)
        TRY(optgpu_copy(fit->ctx, worst, (const int64_t[]){found.fit, found.row, found.parameter},
                        3 * sizeof *worst));
    if (error)
        TRY(optgpu_copy(fit->ctx, error, &found.error, sizeof *error));
    if (found.excess == 0 && !self.has_unjudged)
        return OPTGPU_OK;
    if (found.excess == 0)
        return FAIL_AT(OPTGPU_NOT_CONVERGED, found.parameter,
                       "the differences are too inexact to judge the Jacobian at the indices fit %" PRId64
                       ", parameter %" PRId64 "; check where that parameter has more effect or more room",
                       found.fit, found.parameter);
    return FAIL_AT(OPTGPU_INVALID_DATA, found.row,
                   "the Jacobian is %.9g where differences give %.9g, at the indices fit %" PRId64
                   ", row %" PRId64 ", parameter %" PRId64,
                   found.at.given, found.at.difference, found.fit, found.row, found.parameter);
}
