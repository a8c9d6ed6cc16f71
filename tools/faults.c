#include "faults.h"

#include "library.h"
#include "message.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define BEYOND_F32 "is outside the range of --precision f32"

static bool overflows(const dataset *d, double value) {
    return d->options->type == OPTGPU_F32 && fabs(value) > (double)FLT_MAX;
}

static char *find_cell_fault(const table *t, int64_t row) {
    for (int i = 0; i < t->column_count; i++) {
        const double value = column_value(&t->columns[i], row);
        if (isfinite(value))
            continue;
        g_autofree char *fault = table_describe_fault(t, row, t->columns[i].heading, "is not finite");
        return g_strconcat(
            fault, isnan(value) ? "; --skip-missing leaves out rows with an empty cell, NA or NaN" : "", NULL);
    }
    return NULL;
}

static const char *fault_of_observed(const dataset *d, double value) {
    if (!isfinite(value))
        return "is not finite";
    if (d->options->loss == OPTGPU_LOSS_POISSON && value < 0)
        return "is negative, which a count under --loss poisson cannot be,";
    return overflows(d, value) ? BEYOND_F32 : NULL;
}

static const char *fault_of_sigma(const dataset *d, double value) {
    if (value <= 0)
        return "is not positive";
    if (value < (d->options->type == OPTGPU_F32 ? (double)FLT_MIN : DBL_MIN))
        return "is too small to divide by at this --precision";
    return overflows(d, value) ? BEYOND_F32 : NULL;
}

static char *find_point_fault(const dataset *d, int64_t point) {
    const table *t = &d->table;
    const int64_t row = d->rows[point];
    char *cell_fault = find_cell_fault(t, row);
    if (cell_fault)
        return cell_fault;
    const char *fault = fault_of_observed(d, d->observed[point]);
    if (fault)
        return table_describe_fault(t, row, observed_label(d), fault);
    fault = d->sigma ? fault_of_sigma(d, d->sigma[point]) : NULL;
    if (fault)
        return table_describe_fault(t, row, table_column_named(t, d->options->sigma)->heading, fault);
    for (int i = 0; i < d->variable_count; i++)
        if (overflows(d, d->variables[i][point]))
            return table_describe_fault(t, row, variable_column(d, i)->heading, BEYOND_F32);
    return NULL;
}

char *find_data_fault(const dataset *d, int64_t fit) {
    for (int64_t point = d->offsets[fit]; point < d->offsets[fit + 1]; point++) {
        char *fault = find_point_fault(d, point);
        if (fault)
            return fault;
    }
    const int64_t points = points_of(d, fit);
    const int unknowns = free_parameter_count(&d->options->parameters);
    if (points >= MAX(unknowns, 1))
        return NULL;
    return g_strdup_printf("%s: %" PRId64 " point%s cannot determine %d free parameter%s", d->table.source,
                           points, plural(points), unknowns, plural(unknowns));
}

static char *explain_bad_start(const dataset *d, int64_t fit) {
    const int64_t first = d->offsets[fit], count = points_of(d, fit);
    g_autoptr(GArray) storage = g_array_sized_new(false, false, sizeof(double), (guint)count);
    double *values = &g_array_index(storage, double, 0);
    const bool evaluated =
        evaluate(d->equation.right, d->variables, first, count, d->options->parameters.start, values);
    for (int64_t i = 0; evaluated && i < count; i++) {
        const bool is_impossible_mean = d->options->loss == OPTGPU_LOSS_POISSON && values[i] <= 0 &&
                                        (values[i] < 0 || d->observed[first + i] > 0);
        const char *fault = !isfinite(values[i])      ? "is not finite"
                            : overflows(d, values[i]) ? BEYOND_F32
                            : is_impossible_mean      ? "is not positive, as --loss poisson needs,"
                                                      : NULL;
        if (fault)
            return table_describe_fault(&d->table, d->rows[first + i], "at the --start values the model",
                                        fault);
    }
    return g_strdup("the cost or a derivative of the model is not finite at the --start values");
}

char *explain_state(const dataset *d, int64_t fit, int32_t state) {
    switch (state) {
    case OPTGPU_STATE_CONVERGED:
        return NULL;
    case OPTGPU_STATE_ITERATION_LIMIT:
        return g_strdup("the iterations ran out; try better --start values or a higher --max-iterations");
    case OPTGPU_STATE_STALLED:
        return g_strconcat("no step lowers the cost, yet this is no clear minimum; try better --start values",
                           d->options->type == OPTGPU_F32 ? " or --precision f64" : "", NULL);
    case OPTGPU_STATE_NOT_FINITE:
        return explain_bad_start(d, fit);
    default:
        return g_strdup(optgpu_fit_state_name(state));
    }
}

static bool check_column_resolution(const dataset *d, const double *values, const char *label) {
    double low = HUGE_VAL, high = -HUGE_VAL;
    for (int64_t i = 0; i < d->points; i++) {
        low = fmin(low, values[i]);
        high = fmax(high, values[i]);
    }
    const double size = fmax(fabs(low), fabs(high));
    if (size > 0 && size < (double)FLT_MIN)
        return REFUSE("%s: all of %s is too small for --precision f32", d->table.source, shown(label));
    if (high > low && high - low < 1000 * (double)FLT_EPSILON * size)
        tell("warning: --precision f32 keeps fewer than three digits of the changes in %s; use f64",
             shown(label));
    return true;
}

bool check_resolution(const dataset *d) {
    if (d->options->type != OPTGPU_F32)
        return true;
    for (int i = 0; i < d->variable_count; i++)
        TRY(check_column_resolution(d, d->variables[i], variable_column(d, i)->heading));
    return check_column_resolution(d, d->observed, observed_label(d));
}
