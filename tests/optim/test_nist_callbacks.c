#include "nist_problem.h"
#include "support/batch.h"

typedef struct {
    nist_problem problem;
    program code;
} nist_model;

static int evaluate(void *user, const optgpu_request *request, const void *parameters, void *values,
                    void *jacobian) {
    const nist_model *model = user;
    const int64_t rows = optgpu_request_row_count(request);
    const int n = model->problem.parameter_count;
    const bool has_two = strstr(model->problem.formula, "x2") != NULL;
    for (int64_t i = 0; i < rows; i++) {
        const double x = model->problem.predictors[0][i];
        double row[NIST_MOST_PARAMETERS + 1];
        reference_row(&model->code, parameters,
                      has_two ? VALUES(x, model->problem.predictors[1][i], 0, 1) : VALUES(x, 0, 1), row);
        ((double *)values)[i] = row[n];
        for (int j = 0; jacobian && j < n; j++)
            ((double *)jacobian)[j * rows + i] = row[j];
    }
    return 0;
}

/* Returns the number of runs with 7 digits. */
static int check_problem(optgpu_context *cpu, nist_model *model, int flags, optgpu_step_solver solver,
                         double least_digits, double least_error_digits) {
    const nist_problem *problem = &model->problem;
    const int n = problem->parameter_count;
    optgpu_model *callback = NULL;
    optgpu_fit *fit = NULL;
    double values[NIST_MOST_PARAMETERS], errors[NIST_MOST_PARAMETERS];
    REQUIRE_OK(optgpu_model_from_callback(&callback, n, evaluate, model, flags));
    REQUIRE_OK(optgpu_fit_create(&fit, cpu, callback, OPTGPU_F64));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, problem->response, 0));
    REQUIRE_OK(optgpu_fit_set_output(fit, OPTGPU_OUT_STDERR, errors));
    REQUIRE_OK(optgpu_fit_set_int(fit, OPTGPU_STEP_SOLVER, solver));
    int with_7_digits = 0;
    for (int start = 0; start < NIST_STARTS; start++) {
        memcpy(values, problem->start[start], sizeof values);
        if (flags & OPTGPU_HAS_JACOBIAN)
            CHECK_THAT(optgpu_fit_check_jacobian(fit, 1, problem->points, values, NULL, NULL) == OPTGPU_OK,
                       "%s: %s", problem->name, optgpu_last_error());
        const optgpu_status status = optgpu_fit_run(fit, 1, problem->points, values);
        const double digits = nist_digits(n, values, problem->certified),
                     error_digits = nist_digits(n, errors, problem->certified_errors);
        /* Lanczos1's residuals are at the level of rounding. */
        CHECK_THAT(status == OPTGPU_OK && digits >= least_digits &&
                       error_digits >= (strcmp(problem->name, "Lanczos1") == 0 ? 2 : least_error_digits),
                   "%s from start %d, solver %d: status %d, %.1f digits, %.1f in the errors", problem->name,
                   start + 1, (int)solver, (int)status, digits, error_digits);
        with_7_digits += digits >= 7;
    }
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(callback);
    return with_7_digits;
}

static void check_all_problems(int flags, optgpu_step_solver solver, double least_digits,
                               double least_error_digits) {
    const char *folder = getenv("NIST_DIR");
    if (!folder || !*folder)
        SKIP("set NIST_DIR to the folder of NIST's .dat files");
    optgpu_context *cpu = open_cpu();
    int with_7_digits = 0;
    for (int index = 0; index < NIST_PROBLEMS; index++) {
        nist_model model = {0};
        REQUIRE(nist_read(folder, index, &model.problem));
        optgpu_model *formula = parse_or_abandon(model.problem.formula, model.problem.parameters);
        REQUIRE_OK(optgpu_program_build(&model.code, formula, OPTGPU_F64, FORM_CAREFUL, true));
        with_7_digits += check_problem(cpu, &model, flags, solver, least_digits, least_error_digits);
        optgpu_program_release(&model.code);
        optgpu_model_destroy(formula);
    }
    CHECK(with_7_digits >= NIST_PROBLEMS * NIST_STARTS - 2);
    optgpu_context_destroy(cpu);
}

TEST(all_54_nist_runs_reach_8_digits_through_callbacks) {
    for (optgpu_step_solver solver = OPTGPU_SOLVER_AUTO; solver <= OPTGPU_SOLVER_SVD; solver++)
        check_all_problems(OPTGPU_HAS_JACOBIAN, solver, 8, 6);
}

/* On the worst-conditioned problems rounding decides the seventh digit. */
TEST(nearly_all_nist_runs_reach_7_digits_by_differences) { check_all_problems(0, OPTGPU_SOLVER_AUTO, 6, 6); }
