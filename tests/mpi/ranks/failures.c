/* Runs on three ranks that one of them spoils. Each must end on all, with the same status and message. */
#include "problem.h"
#include "spot_data.h"

#include <math.h>
#include <stdio.h>

static const problem_kind decay = {OPTGPU_F64, 3, 1, 900, .weighted = true};
static const problem_kind simulation = {
    OPTGPU_F64, 3, 1, 900, .is_callback = true, .callback_flags = OPTGPU_HAS_JACOBIAN};

static const char *on_rank(int culprit, const char *cause) {
    static char text[200];
    snprintf(text, sizeof text, "on rank %d, %s", culprit, cause);
    return text;
}

static void check_refused(problem *share, optgpu_status wanted, const char *part) {
    const double start = real_at(share->kind.type, share->results.parameters, 0);
    share->results.states[0] = -7;
    expect(all_fail_with(run_share(share), wanted, part), __FILE__, __LINE__, part);
    EXPECT(real_at(share->kind.type, share->results.parameters, 0) == start && share->results.states[0] == -7);
    optgpu_fit_destroy(share->fit);
}

static void check_bad_arguments(int culprit) {
    const bool errs = rank == culprit;
    problem *share = open_share(decay);
    void *parameters = share->results.parameters;
    EXPECT(
        all_fail_with(optgpu_fit_run_mpi(errs ? NULL : share->fit, MPI_COMM_WORLD, 1, share->count, parameters),
                      OPTGPU_INVALID_ARGUMENT, on_rank(culprit, "fit is NULL")));
    EXPECT(
        all_fail_with(optgpu_fit_run_mpi(share->fit, MPI_COMM_WORLD, 1, errs ? -1 : share->count, parameters),
                      OPTGPU_INVALID_ARGUMENT, on_rank(culprit, "points is -1")));
    EXPECT(
        all_fail_with(optgpu_fit_run_mpi(share->fit, MPI_COMM_WORLD, 1, share->count, errs ? NULL : parameters),
                      OPTGPU_INVALID_ARGUMENT, on_rank(culprit, "parameters is NULL")));
    EXPECT(all_fail_with(optgpu_fit_run_mpi(share->fit, MPI_COMM_WORLD, !errs, share->count, parameters),
                         OPTGPU_INVALID_ARGUMENT, "fits is"));
    optgpu_set_last_error("its file is missing", -1);
    EXPECT(all_fail_with(errs ? optgpu_fit_abandon_mpi(MPI_COMM_WORLD, OPTGPU_INVALID_DATA) : run_share(share),
                         OPTGPU_INVALID_DATA, "its file is missing"));
    EXPECT(all_fail_with(errs ? optgpu_fit_abandon_mpi(MPI_COMM_WORLD, OPTGPU_OK) : run_share(share),
                         OPTGPU_INVALID_ARGUMENT, "failure is OPTGPU_OK"));
    EXPECT_OK(optgpu_fit_run_mpi(share->fit, MPI_COMM_WORLD, 0, share->count, NULL));
    EXPECT_OK(run_share(share));
    if (errs)
        EXPECT_OK(optgpu_fit_set_variable(share->fit, "x", NULL, 0));
    check_refused(share, OPTGPU_INVALID_ARGUMENT, on_rank(culprit, "the formula's 'x' has no values"));
}

static void check_mismatches(void) {
    problem_kind kind = simulation;
    kind.n += rank == 2;
    check_refused(open_share(kind), OPTGPU_INVALID_ARGUMENT,
                  "rank 2, the parameter count is 4, but on rank 0 it is 3");
    kind = decay;
    kind.type = rank == 1 ? OPTGPU_F32 : OPTGPU_F64;
    check_refused(open_share(kind), OPTGPU_INVALID_ARGUMENT, "rank 1, the plan's type");
    kind = decay;
    kind.loss = rank == 2 ? OPTGPU_LOSS_HUBER : OPTGPU_LOSS_SQUARES;
    check_refused(open_share(kind), OPTGPU_INVALID_ARGUMENT, "rank 2, OPTGPU_LOSS is");
    kind = decay;
    kind.weighted = rank != 1;
    check_refused(open_share(kind), OPTGPU_INVALID_ARGUMENT, "rank 1, the plan lacks OPTGPU_IN_SIGMA");
    kind = simulation;
    kind.gives_residuals = rank == 0;
    check_refused(open_share(kind), OPTGPU_INVALID_ARGUMENT, "rank 0, the plan lacks OPTGPU_IN_OBSERVED");
    kind = simulation;
    kind.callback_flags = rank == 2 ? 0 : OPTGPU_HAS_JACOBIAN;
    check_refused(open_share(kind), OPTGPU_INVALID_ARGUMENT, "rank 2, the plan lacks a Jacobian");

    problem *share = open_share(decay);
    const double lower[] = {0, 0, rank == 2 ? -1 : 0};
    EXPECT_OK(optgpu_fit_set_input(share->fit, OPTGPU_IN_LOWER, lower, 0));
    check_refused(share, OPTGPU_INVALID_ARGUMENT, "rank 2, OPTGPU_IN_LOWER differs");
}

static void check_invalid_row(int culprit) {
    problem *share = open_share(decay);
    if (rank == culprit)
        set_real_at(decay.type, share->sigma, share->first + 4, -1);
    check_refused(share, OPTGPU_INVALID_DATA, on_rank(culprit, "sigma is not positive in data row 5"));
    EXPECT(optgpu_last_error_index() == 4);
}

static void check_invalid_problems(void) {
    check_refused(open_share((problem_kind){OPTGPU_F64, 3, 1, 2, .empty_ranks = 1}), OPTGPU_INVALID_DATA,
                  "-1 the number of points is 2, too few");
    check_refused(open_share((problem_kind){OPTGPU_F64, 3, 1, .points = 0}), OPTGPU_INVALID_DATA,
                  "the number of points is 0");
    problem *share = open_share(decay);
    set_real_at(decay.type, share->results.parameters, 1, (double)NAN);
    check_refused(share, OPTGPU_INVALID_DATA, "the start value of 'b' is not finite");
}

/* No memory holds the whole Jacobian of so many residuals. */
static void check_out_of_memory(int culprit) {
    problem_kind kind = simulation;
    kind.gives_residuals = true;
    problem *share = open_share(kind);
    EXPECT_OK(optgpu_fit_set_output(share->fit, OPTGPU_OUT_RESIDUALS, NULL));
    share->count = rank == culprit ? INT64_C(1) << 50 : share->count;
    check_refused(share, OPTGPU_OUT_OF_MEMORY, on_rank(culprit, ""));
}

static void check_model_ends(int culprit, int64_t call, int result, optgpu_status wanted, int32_t state) {
    problem *share = open_share(simulation);
    share->last_call = rank == culprit ? call : 0;
    share->last_result = result;
    const optgpu_status status = run_share(share);
    EXPECT(wanted == OPTGPU_OK
               ? status == wanted
               : all_fail_with(status, wanted, result < 0 ? on_rank(culprit, "the model's") : "start"));
    EXPECT(share->results.states[0] == state);
    EXPECT(is_same_on_all_ranks(share->results.parameters, 3 * sizeof(double)));
    optgpu_fit_destroy(share->fit);
}

static int cancel_at_second_report(void *user, int64_t fits_done, int64_t fits, int64_t iterations,
                                   double cost) {
    EXPECT(fits_done < fits && (fits > 1 || (iterations >= 0 && cost > 0)));
    return ++*(int *)user == 2;
}

static void check_cancel(int culprit, problem_kind kind, int32_t last_state) {
    problem *share = open_share(kind);
    int reports = 0;
    if (rank == culprit)
        EXPECT_OK(optgpu_fit_set_progress(share->fit, cancel_at_second_report, &reports));
    EXPECT(
        all_fail_with(run_share(share), OPTGPU_CANCELLED, on_rank(culprit, "the progress callback cancelled")));
    EXPECT(share->results.states[kind.fits - 1] == last_state && reports == (rank == culprit ? 2 : 0));
    EXPECT(is_same_on_all_ranks(share->results.parameters, kind.fits * 3 * (int64_t)sizeof(double)));
    optgpu_fit_destroy(share->fit);
}

void check_failures(void) {
    EXPECT(
        all_fail_with(optgpu_fit_run_mpi(NULL, MPI_COMM_NULL, 1, 1, NULL), OPTGPU_INVALID_ARGUMENT, "comm is"));
    for (int culprit = 0; culprit < ranks; culprit++) {
        check_bad_arguments(culprit);
        check_invalid_row(culprit);
        check_out_of_memory(culprit);
        check_model_ends(culprit, 1, -1, OPTGPU_CANCELLED, OPTGPU_STATE_NOT_BEGUN);
        check_model_ends(culprit, 3, -1, OPTGPU_CANCELLED, OPTGPU_STATE_CANCELLED);
        check_model_ends(culprit, 2, 1, OPTGPU_OK, OPTGPU_STATE_CONVERGED);
        check_cancel(culprit, decay, OPTGPU_STATE_CANCELLED);
    }
    check_cancel(1, (problem_kind){OPTGPU_F64, 3, 4000, 12, .empty_ranks = 5}, OPTGPU_STATE_NOT_BEGUN);
    check_mismatches();
    check_invalid_problems();
}
