/* Calls fcn as MINPACK would, and keeps the best point. */
#include "minpack/problem.h"

#include <math.h>

static bool call(minpack_problem *problem, double *values, int iflag) {
    const int result = problem->with_jacobian
                           ? problem->with_jacobian(problem->user, problem->m, problem->n, problem->argument,
                                                    values, problem->fjac, problem->ldfjac, iflag)
                           : problem->without_jacobian(problem->user, problem->m, problem->n, problem->argument,
                                                       values, iflag);
    if (result < 0)
        problem->stop = result;
    return result >= 0;
}

static bool call_for_values(minpack_problem *problem, const double *x, double *values, int iflag) {
    copy_doubles(problem->n, problem->argument, x);
    problem->calls_left--;
    return call(problem, values, iflag);
}

/* fcn gets the caller's fjac, whose leading dimension it may have built in. */
static bool call_for_jacobian(minpack_problem *problem, double *values, double *packed) {
    if (!call(problem, values, IFLAG_DERIVATIVES))
        return false;
    for (int64_t j = 0; j < problem->n; j++)
        copy_doubles(problem->m, packed + j * problem->m, problem->fjac + j * problem->ldfjac);
    return true;
}

static double sum_of_squares(int m, const double *values) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < m; i++)
        sum += values[i] * values[i];
    return sum;
}

static bool are_finite(int m, const double *values) {
    bool finite = true;
    for (int i = 0; i < m; i++)
        finite &= isfinite(values[i]) != 0;
    return finite;
}

static void keep(minpack_problem *problem, const double *values, double cost) {
    copy_doubles(problem->n, problem->x, problem->argument);
    copy_doubles(problem->m, problem->fvec, values);
    problem->cost = cost;
    problem->has_best = true;
}

static int evaluate_point(minpack_problem *problem, const double *x, double *values, double *jacobian) {
    if (!call_for_values(problem, x, values, IFLAG_VALUES))
        return -1;
    const double cost = sum_of_squares(problem->m, values);
    const bool is_best = !problem->has_best || cost <= problem->cost;
    if (is_best)
        keep(problem, values, cost);
    if (!isfinite(cost) && !are_finite(problem->m, values))
        return 1;
    if (jacobian && !call_for_jacobian(problem, values, jacobian))
        return -1;
    if (jacobian && is_best)
        copy_doubles((int64_t)problem->m * problem->n, problem->jacobian, jacobian);
    return 0;
}

/* MINPACK's differences only go up from 0, so fcn may refuse or penalise what lies below. */
static bool dips_below_zero(const minpack_problem *problem, const double *x) {
    bool dips = false;
    for (int j = 0; j < problem->n; j++)
        dips |= problem->x[j] == 0 && x[j] < 0;
    return dips;
}

/* NaN makes the solver use the other side. */
static bool evaluate_difference(minpack_problem *problem, const double *x, double *values) {
    if (!dips_below_zero(problem, x))
        return call_for_values(problem, x, values, IFLAG_DERIVATIVES);
    for (int i = 0; i < problem->m; i++)
        values[i] = (double)NAN;
    return true;
}

int optgpu_minpack_evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                            void *jacobian) {
    minpack_problem *problem = user;
    const int64_t points = optgpu_request_fit_count(request);
    if (problem->stop || problem->calls_left <= 0)
        return -1;
    if (points == 1)
        return evaluate_point(problem, parameters, values, jacobian);
    /* There is one fit, so only differences come several at a time. */
    for (int64_t k = 0; k < points; k++)
        if (!evaluate_difference(problem, (const double *)parameters + k * problem->n,
                                 (double *)values + k * problem->m))
            return -1;
    return 0;
}

bool optgpu_minpack_move_to(minpack_problem *problem, const double *x) {
    if (are_identical(problem->n, x, problem->x))
        return true;
    if (problem->stop || !call_for_values(problem, x, problem->values, IFLAG_VALUES))
        return false;
    keep(problem, problem->values, sum_of_squares(problem->m, problem->values));
    return !problem->with_jacobian || call_for_jacobian(problem, problem->values, problem->jacobian);
}
