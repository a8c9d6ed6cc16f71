/* The manual's definitions of the losses, in extended precision. */
#include "support/batch.h"

typedef struct {
    long double cost;
    long double slope;  /* half the derivative by the residual */
    long double weight; /* of the point in the information matrix */
} point_loss;

static point_loss loss_at(const batch *b, long double residual, long double model, long double count) {
    const long double scale = (long double)b->loss_scale, z = residual * residual / (scale * scale);
    long double rho = z, weight = 1;
    switch (b->loss) {
    case OPTGPU_LOSS_POISSON:
        return (point_loss){2 * (residual + (count > 0 ? count * logl(count / model) : 0)),
                            count > 0 ? 1 - count / model : 1, model > 0 ? 1 / model : 0};
    case OPTGPU_LOSS_HUBER:
        rho = z <= 1 ? z : 2 * sqrtl(z) - 1;
        weight = z <= 1 ? 1 : 1 / sqrtl(z);
        break;
    case OPTGPU_LOSS_CAUCHY:
        rho = log1pl(z);
        weight = 1 / (1 + z);
        break;
    case OPTGPU_LOSS_SOFT_L1:
        rho = 2 * (sqrtl(1 + z) - 1);
        weight = 1 / sqrtl(1 + z);
        break;
    default:
        break;
    }
    return (point_loss){scale * scale * rho, weight * residual, weight};
}

/* An empty bin that expects less than this has its weight in the errors faded out. */
static double least_telling_count(const batch *b, int64_t index) {
    double largest = 0, points = 0;
    for (int64_t i = 0; i < (b->lengths ? b->lengths[index] : b->points); i++) {
        const double count = b->y[index * b->points + i];
        largest = fmax(largest, count);
        points += !isnan(count);
    }
    return 0.25 * (largest > 0 ? fmin(largest, 1) : 1) / points;
}

static bool may_move(const batch *b, int64_t index, int j, long double slope) {
    const int64_t at = (b->shares_box ? 0 : index * b->n) + j;
    const double value = b->parameters[index * b->n + j];
    return !b->lower || (!b->fixed[at] && value != (slope > 0 ? b->lower : b->upper)[at]);
}

assessment batch_assess(const batch *b, int64_t index) {
    const int n = b->n;
    const double *parameters = b->parameters + index * n;
    program code;
    REQUIRE_OK(optgpu_program_build(&code, b->model, OPTGPU_F64, FORM_CAREFUL, true));
    long double slopes[MOST_TEST_PARAMETERS] = {0}, squares[MOST_TEST_PARAMETERS] = {0}, cost = 0;
    const double least = least_telling_count(b, index);
    assessment result = {.information = TEST_ARRAY(double, n *n), .residuals = TEST_ARRAY(double, b->points)};
    for (int64_t i = 0; i < (b->lengths ? b->lengths[index] : b->points); i++) {
        const int64_t at = index * b->points + i;
        const double weight = b->weighted ? 1 / b->sigma[b->shares_sigma ? i : at] : 1;
        const double inputs[] = {b->x[b->shares_x ? i : at], b->y[at], weight};
        double row[MOST_TEST_PARAMETERS + 1];
        reference_row(&code, parameters, inputs + (b->model->variable_count == 0), row);
        result.residuals[i] = row[n];
        if (isnan(inputs[0] + inputs[1] + inputs[2]))
            continue;
        const double model = b->loss == OPTGPU_LOSS_POISSON ? reference_value(b->model, parameters, inputs) : 0;
        const point_loss loss = loss_at(b, (long double)row[n], (long double)model, (long double)b->y[at]);
        const bool fades = b->loss == OPTGPU_LOSS_POISSON && b->y[at] == 0 && model < least;
        const double information = fades ? model / (least * least) : (double)loss.weight;
        cost += loss.cost;
        for (int j = 0; j < n; j++) {
            slopes[j] += (long double)row[j] * loss.slope;
            squares[j] += (long double)row[j] * (long double)row[j] *
                          (b->y[at] == 0 ? fminl(loss.weight, 100) : loss.weight);
            for (int k = 0; k < n; k++)
                result.information[j * n + k] += row[j] * row[k] * information;
        }
        result.data_squared += pow(b->y[at] * weight, 2);
    }
    optgpu_program_release(&code);
    result.cost = (double)cost;
    for (int j = 0; j < n; j++) {
        result.parameters_squared +=
            (double)(squares[j] * (long double)parameters[j] * (long double)parameters[j]);
        if (may_move(b, index, j, slopes[j]))
            result.cosine = fmax(result.cosine, (double)(fabsl(slopes[j]) / sqrtl(squares[j] * cost)));
    }
    return result;
}

bool check_minimum(const batch *b, int64_t index) {
    const assessment found = batch_assess(b, index);
    const int n = b->n;
    const int32_t *states = b->parameter_states + index * n;
    const double *covariance = b->covariances + index * n * n, *errors = b->errors + index * n;
    const bool absolute = b->weighted || b->loss == OPTGPU_LOSS_POISSON;
    const double variance = absolute ? 1 : found.cost / (double)b->freedoms[index];
    bool right = CHECK_EQUAL(b->states[index], OPTGPU_STATE_CONVERGED) &&
                 CHECK_NEAR(found.cosine, 0, BY_TYPE(b->type, 1e-5, 4e-3)) &&
                 CHECK_CLOSE(b->costs[index], found.cost, BY_TYPE(b->type, 1e-11, 2e-4));
    /* The covariance times the information is the variance, over the parameters that have an error. */
    for (int i = 0; right && i < n * n; i++) {
        const int row = i / n, column = i % n;
        if (states[row] != OPTGPU_PARAMETER_ESTIMATED || states[column] != OPTGPU_PARAMETER_ESTIMATED)
            continue;
        double product = 0, size = 0;
        for (int k = 0; k < n; k++) {
            if (states[k] != OPTGPU_PARAMETER_ESTIMATED)
                continue;
            product += covariance[row * n + k] / variance * found.information[k * n + column];
            size += errors[k] * sqrt(found.information[k * n + k]);
        }
        size *= errors[row] / variance * sqrt(found.information[column * n + column]);
        right =
            CHECK_NEAR(product, row == column ? 1 : 0, BY_TYPE(b->type, 1e-10, 5e-4) * size) &&
            CHECK_CLOSE(errors[row] * errors[row], covariance[row * n + row], BY_TYPE(b->type, 1e-13, 1e-5));
    }
    return CHECK_THAT(right, "fit %lld, type %d, loss %d", (long long)index, (int)b->type, (int)b->loss);
}

void check_coverage(const batch *b, const double *truth) {
    for (int j = 0; j < b->n; j++) {
        double covered = 0;
        for (int64_t at = j; at < b->fits * b->n; at += b->n)
            covered += fabs(b->parameters[at] - truth[j]) <= b->errors[at];
        CHECK_NEAR(covered / (double)b->fits, 0.683, 0.015);
    }
}
