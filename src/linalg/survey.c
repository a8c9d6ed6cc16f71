#include "linalg/survey.h"

#include "linalg/cpu/sweeps.h"
#include "linalg/gpu/sweeps.h"

#include <math.h>
#include <string.h>

column_survey optgpu_survey(linalg_work *work, dense a, double scale) {
    double *values = HOST_ARRAY(work, double, SURVEY_RESULTS *a.columns);
    if (!values)
        return (column_survey){0};
    memset(values, 0, (size_t)(SURVEY_RESULTS * a.columns) * sizeof *values);
    const column_survey found = {values, values + a.columns, values + 2 * a.columns};
    if (has_elements(a) && a.on_device)
        optgpu_survey_on_gpu(work, a, scale, found);
    else if (has_elements(a))
        optgpu_survey_on_cpu(a, scale, found);
    /* A maximum passes over NaN, but a sum does not. */
    for (int64_t j = 0; j < a.columns; j++)
        found.largest[j] = isnan(found.sums[j]) ? found.sums[j] : found.largest[j];
    return found;
}

double optgpu_greatest(const linalg_work *work, const double *values, int64_t count) {
    double greatest = 0;
    for (int64_t i = 0; values && i < count && work->status == OPTGPU_OK; i++)
        greatest = values[i] > greatest || isnan(values[i]) ? values[i] : greatest;
    return greatest;
}

/* For a survey of the whole, with few results. */
static dense upright(dense a) {
    return a.rows == a.columns ? as_stored(a) : a.rows > a.columns ? a : transposed(a);
}

double optgpu_largest_element(linalg_work *work, dense a) {
    const scratch_block *kept = work->scratch;
    const dense tall = upright(a);
    const double largest = optgpu_greatest(work, optgpu_survey(work, tall, 1).largest, tall.columns);
    optgpu_release_scratch(work, kept);
    return largest;
}

double optgpu_one_norm(linalg_work *work, dense a) {
    return optgpu_greatest(work, optgpu_survey(work, a, 1).sums, a.columns);
}

double optgpu_frobenius_norm(linalg_work *work, dense a) {
    const double factor = optgpu_unit_factor(a.type, optgpu_largest_element(work, a));
    const double *squares = optgpu_survey(work, upright(a), factor).squares;
    double sum = 0;
    for (int64_t j = 0; j < shorter_side(a) && work->status == OPTGPU_OK; j++)
        sum += squares[j];
    return sqrt(sum) / factor;
}

static void refuse_first_bad_element(linalg_work *work, array_label label, dense a) {
    const double *largest = optgpu_survey(work, a, 1).largest;
    int64_t column = 0;
    while (largest && column < a.columns - 1 && isfinite(largest[column]))
        column++;
    const dense values = host_copy(work, a.type, columns_of(in_form(a, AS_WHOLE), column, column + 1));
    if (work->status != OPTGPU_OK)
        return;
    int64_t row = 0;
    while (row < a.rows - 1 && (!IS_STORED(a.form, row, column) || isfinite(value_at(values, row, 0))))
        row++;
    const int64_t given_row = label.is_transposed ? column : row;
    work->status = FAIL_AT(OPTGPU_INVALID_DATA, given_row,
                           "%s is %s at row %" PRId64 ", column %" PRId64 ", but must be finite", label.name,
                           isnan(value_at(values, row, 0)) ? "NaN" : "infinite", given_row,
                           label.is_transposed ? row : column);
}

double optgpu_require_finite(linalg_work *work, array_label label, dense a) {
    const double largest = optgpu_largest_element(work, a);
    if (!isfinite(largest))
        refuse_first_bad_element(work, label, a);
    return largest;
}

void optgpu_require_no_overflow(linalg_work *work, const char *what, dense result) {
    if (!isfinite(optgpu_largest_element(work, result)))
        ATTEMPT(work, FAIL(OPTGPU_OVERFLOW, "%s would be too large for %s", what, type_name(work->type)));
}

double optgpu_unit_factor(optgpu_type type, double size) {
    /* The factor and its reciprocal must be normal numbers. */
    const int64_t limit = type == OPTGPU_F64 ? DBL_MAX_EXP - 2 : FLT_MAX_EXP - 2;
    return size > 0 && isfinite(size) ? ldexp(1, (int)-clamped(ilogb(size), -limit, limit)) : 1;
}

static double moderating_factor(optgpu_type type, double size, double ceiling) {
    if (size > ceiling)
        return optgpu_unit_factor(type, size) * ceiling;
    return size < 1 / moderate_limit(type) ? optgpu_unit_factor(type, size) : 1;
}

double *optgpu_moderating_factors(linalg_work *work, array_label label, dense a, double ceiling) {
    double *factors = optgpu_survey(work, a, 1).largest;
    if (!isfinite(optgpu_greatest(work, factors, a.columns)))
        refuse_first_bad_element(work, label, a);
    bool is_moderate = true;
    for (int64_t j = 0; j < a.columns && work->status == OPTGPU_OK; j++) {
        factors[j] = moderating_factor(a.type, factors[j], ceiling);
        is_moderate &= factors[j] == 1;
    }
    return is_moderate ? NULL : factors;
}

double *optgpu_unit_factors(linalg_work *work, dense a) {
    double *factors = optgpu_survey(work, a, 1).largest;
    for (int64_t j = 0; j < a.columns && work->status == OPTGPU_OK; j++)
        factors[j] = optgpu_unit_factor(a.type, factors[j]);
    return factors;
}

double optgpu_moderate(linalg_work *work, array_label label, dense a) {
    /* LAPACK goes on to scale for itself. */
    const double ceiling = a.on_device ? moderate_limit(a.type) : wide_limit(a.type);
    const double factor = moderating_factor(a.type, optgpu_require_finite(work, label, a), ceiling);
    optgpu_move_scaled(work, a, a, factor);
    return factor;
}

void optgpu_unscale_columns(linalg_work *work, dense a, const double *factors) {
    double *reciprocals = factors ? HOST_ARRAY(work, double, a.columns) : NULL;
    for (int64_t j = 0; reciprocals && j < a.columns; j++)
        reciprocals[j] = 1 / factors[j];
    scale_columns(work, a, reciprocals);
}

double *optgpu_diagonal_signs(linalg_work *work, dense a) {
    double *signs = (void *)host_copy(work, OPTGPU_F64, diagonal_of(a)).base;
    for (int64_t j = 0; j < shorter_side(a) && work->status == OPTGPU_OK; j++)
        signs[j] = signs[j] < 0 ? -1 : 1;
    return signs;
}

void optgpu_move_scaled(linalg_work *work, dense to, dense from, double factor) {
    double *factors = factor != 1 ? HOST_ARRAY(work, double, to.columns) : NULL;
    for (int64_t j = 0; factors && j < to.columns; j++)
        factors[j] = factor;
    optgpu_move_with(work, to, from, (move_options){.factors = factors});
}
