#include "support/formula_callback.h"

#include "spot_data.h"

static double as_stored(const batch *b, double value) { return BY_TYPE(b->type, value, (double)(float)value); }

static bool is_in_box(const batch *b, int64_t fit, const double *parameters) {
    bool inside = true;
    for (int64_t j = 0, at = b->shares_box ? 0 : fit * b->n; b->lower && j < b->n; j++, at++)
        inside &= parameters[j] >= as_stored(b, b->lower[at]) && parameters[j] <= as_stored(b, b->upper[at]);
    return inside;
}

static void move(const formula_callback *self, const optgpu_request *request, void *to, const void *from,
                 int64_t bytes) {
    if (optgpu_request_stream(request))
        (void)optgpu_copy(self->b.ctx, to, from, bytes);
    else
        memcpy(to, from, (size_t)bytes);
}

/* It narrows `results` in place. */
static void deliver(const formula_callback *self, const optgpu_request *request, void *to, int64_t k,
                    double *results, int64_t count) {
    const int64_t bytes = type_bytes(self->b.type);
    for (int64_t i = 0; self->b.type == OPTGPU_F32 && i < count; i++)
        memcpy((char *)results + i * bytes, &(float){(float)results[i]}, sizeof(float));
    if (to)
        move(self, request, (char *)to + k * count * bytes, results, count * bytes);
}

static int evaluate_fit(formula_callback *self, const optgpu_request *request, int64_t k, const void *stored,
                        void *values, void *jacobian) {
    const batch *b = &self->b;
    const int64_t first = optgpu_request_first_row(request), rows = optgpu_request_row_count(request),
                  bytes = b->n * type_bytes(b->type);
    int64_t fit = -1;
    double own[MOST_TEST_PARAMETERS], parameters[MOST_TEST_PARAMETERS], row[MOST_TEST_PARAMETERS + 1];
    move(self, request, &fit, optgpu_request_fits(request) + k, sizeof fit);
    move(self, request, own, (const char *)stored + k * bytes, bytes);
    for (int j = 0; j < b->n; j++)
        parameters[j] = real_at(b->type, own, j);
    const int64_t length = b->lengths ? b->lengths[fit] : b->points;
    self->calls_for_part += rows < length;
    if (fit != optgpu_request_fit(request, k) || rows < 1 || first + rows > length ||
        !is_in_box(b, fit, parameters) || (rows < length && !(self->flags & OPTGPU_ROW_BLOCKS))) {
        self->broken_promises++;
        return -1;
    }
    double *results = calloc((size_t)(rows * (b->n + 1)), sizeof *results), *columns = results + rows;
    if (!results)
        return -1;
    for (int64_t i = 0, at = fit * b->points + first; i < rows; i++, at++) {
        const double x = as_stored(b, b->x[b->shares_x ? first + i : at]),
                     observed = self->gives_residuals ? as_stored(b, b->y[at]) : 0;
        reference_row(&self->code, parameters,
                      b->model->variable_count > 0 ? VALUES(x, observed, 1) : VALUES(observed, 1), row);
        results[i] = row[b->n];
        for (int j = 0; j < b->n; j++)
            columns[j * rows + i] = row[j];
    }
    const int result =
        self->interfere ? self->interfere(self, fit, first, rows, parameters, results, columns) : 0;
    deliver(self, request, values, k, results, rows);
    deliver(self, request, jacobian, k, columns, rows * b->n);
    free(results);
    return result;
}

static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    formula_callback *self = user;
    const int64_t count = optgpu_request_fit_count(request);
    const bool wants_stream =
        (self->flags & OPTGPU_DEVICE_ARRAYS) && self->b.ctx == test_context() && test_device_is_gpu();
    self->calls++;
    self->calls_for_many += count > 1;
    self->evaluated_fits += count;
    self->broken_promises += (self->active++ > 0 && !(self->flags & OPTGPU_THREAD_SAFE)) ||
                             (count != 1 && !(self->flags & OPTGPU_MANY_FITS)) ||
                             (jacobian && !(self->flags & OPTGPU_HAS_JACOBIAN)) ||
                             wants_stream != (optgpu_request_stream(request) != NULL) ||
                             optgpu_request_type(request) != self->b.type;
    int result = 0;
    for (int64_t k = 0; k < count && result == 0; k++)
        result = evaluate_fit(self, request, k, parameters, values, jacobian);
    self->active--;
    return result;
}

formula_callback *callback_open(const batch *b, optgpu_context *ctx, int flags) {
    /* The threads that call back must find the tests' context open. */
    (void)test_device_is_gpu();
    formula_callback *self = TEST_ARRAY(formula_callback, 1);
    self->b = batch_twin(b, ctx, b->type);
    self->flags = flags;
    optgpu_fit_destroy(self->b.fit);
    REQUIRE_OK(optgpu_program_build(&self->code, b->model, OPTGPU_F64, FORM_CAREFUL, true));
    REQUIRE_OK(optgpu_model_from_callback(&self->model, b->n, evaluate, self, flags));
    REQUIRE_OK(optgpu_fit_create(&self->b.fit, ctx, self->model, b->type));
    return self;
}

void callback_close(formula_callback *self) {
    optgpu_program_release(&self->code);
    optgpu_model_destroy(self->model);
    batch_close(&self->b);
}

optgpu_status callback_run(formula_callback *self) {
    batch run = self->b;
    run.model = self->model;
    run.y = self->gives_residuals ? NULL : run.y;
    const optgpu_status status = batch_run(&run);
    CHECK_THAT(self->broken_promises == 0, "a call broke a promise, with flags %d", self->flags);
    return status;
}
