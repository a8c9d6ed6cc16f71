/* Runs that end with results. */
#include "problem.h"
#include "spot_data.h"

#include <math.h>

static const problem_kind decay = {OPTGPU_F64, 3, 1, .points = 2003};

static void compare(problem_kind kind) { compare_and_close(open_share(kind), open_whole(kind), OPTGPU_OK); }

static void check_repeats_through_fortran_handle(void) {
    problem *first = open_share(decay), *second = open_share(decay);
    double *again = second->results.parameters;
    for (int j = 0; rank > 0 && j < decay.n; j++)
        again[j] = (double)NAN;
    EXPECT_OK(run_share(first));
    EXPECT_OK(optgpu_fit_run_mpi_fortran(second->fit, MPI_Comm_c2f(MPI_COMM_WORLD), 1, second->count, again));
    for (int j = 0; j < decay.n; j++)
        EXPECT(again[j] == real_at(OPTGPU_F64, first->results.parameters, j));
    optgpu_fit_destroy(first->fit);
    optgpu_fit_destroy(second->fit);
}

void check_answers(void) {
    compare(decay);
    for (int empty = 0; ranks > 1 && empty < ranks; empty++)
        compare((problem_kind){OPTGPU_F64, 3, 1, 2003, .empty_ranks = 1U << empty, .weighted = true});
    /* Each rank alone has too few points. */
    compare((problem_kind){OPTGPU_F64, 3, 1, .points = 4});
    /* These ranks merge triangles. */
    compare((problem_kind){OPTGPU_F64, 3, 1, 500, .magnitude = 1e-120});
    check_repeats_through_fortran_handle();
}

static void check_bounds(optgpu_step_solver solver) {
    static const double lower[] = {0, 0, 0}, upper[] = {(double)INFINITY, 3, (double)INFINITY};
    static const int32_t fixed[] = {0, 0, 1};
    const problem_kind kind = {OPTGPU_F64, 3, 1, 500, .solver = solver};
    problem *both[] = {open_share(kind), open_whole(kind)};
    for (int k = 0; k < 2; k++) {
        set_real_at(kind.type, both[k]->results.parameters, 1, 2);
        EXPECT_OK(optgpu_fit_set_input(both[k]->fit, OPTGPU_IN_LOWER, lower, 0));
        EXPECT_OK(optgpu_fit_set_input(both[k]->fit, OPTGPU_IN_UPPER, upper, 0));
        EXPECT_OK(optgpu_fit_set_input(both[k]->fit, OPTGPU_IN_FIXED, fixed, 0));
    }
    compare_and_close(both[0], both[1], OPTGPU_OK);
    EXPECT(real_at(kind.type, both[0]->results.parameters, 1) == 3);
}

/* Rank 0 holds row 1, and the last rank holds the last row. */
static void check_gaps(bool are_skipped) {
    const problem_kind kind = {OPTGPU_F64, 3, 5, .points = 300};
    problem *both[] = {open_share(kind), open_whole(kind)};
    for (int k = 0; k < 2; k++) {
        set_real_at(kind.type, both[k]->y, 3 * kind.points - 1, (double)NAN);
        set_real_at(kind.type, both[k]->y, 3 * kind.points + 1, (double)NAN);
        EXPECT_OK(optgpu_fit_set_int(both[k]->fit, OPTGPU_SKIP_MISSING, are_skipped));
    }
    compare_and_close(both[0], both[1], are_skipped ? OPTGPU_OK : OPTGPU_NOT_CONVERGED);
    if (!are_skipped)
        EXPECT(all_fail_with(OPTGPU_OK, OPTGPU_OK,
                             "on rank 2, 2 of 5 fits did not converge; the first has index 2"));
}

/* Fit k lies wholly on rank k. */
static void check_ragged_batch(void) {
    const problem_kind kind = {OPTGPU_F64, 3, ranks, .points = 100};
    problem *own = open_whole(kind), *whole = open_whole(kind);
    int64_t *offsets = lasting_memory((ranks + 1) * (int64_t)sizeof *offsets);
    for (int k = 0; k <= ranks; k++)
        offsets[k] = (rank + (k > rank)) * kind.points;
    EXPECT_OK(optgpu_fit_set_input(own->fit, OPTGPU_IN_OFFSETS, offsets, 0));
    EXPECT_OK(optgpu_fit_set_output(own->fit, OPTGPU_OUT_RESIDUALS, NULL));
    EXPECT_OK(optgpu_fit_set_output(whole->fit, OPTGPU_OUT_RESIDUALS, NULL));
    compare_and_close(own, whole, OPTGPU_OK);
}

static void check_outputs_of_one_rank(void) {
    problem *share = open_share(decay), *whole = open_whole(decay);
    for (optgpu_output which = OPTGPU_OUT_STATE; rank != 1 && which <= OPTGPU_OUT_FREEDOM; which++)
        EXPECT_OK(optgpu_fit_set_output(share->fit, which, NULL));
    EXPECT_OK(optgpu_fit_run(whole->fit, 1, decay.points, whole->results.parameters));
    EXPECT_OK(run_share(share));
    const double ratio =
        real_at(decay.type, share->results.errors, 1) / real_at(decay.type, whole->results.errors, 1);
    EXPECT(rank == 1 ? fabs(ratio - 1) < 1e-6 : ratio == 0);
    optgpu_fit_destroy(share->fit);
    optgpu_fit_destroy(whole->fit);
}

static void check_device_arrays(void) {
    problem *share = open_share(decay), *on_host = open_share(decay);
    const int64_t bytes = share->count * (int64_t)sizeof(double);
    optgpu_context *ctx = NULL;
    void *y = NULL, *start = NULL;
    double answer[3] = {0};
    EXPECT_OK(optgpu_context_create(&ctx, NULL));
    EXPECT_OK(optgpu_malloc(ctx, bytes, &y));
    EXPECT_OK(optgpu_malloc(ctx, sizeof answer, &start));
    EXPECT_OK(optgpu_copy(ctx, y, (double *)share->y + share->first, bytes));
    EXPECT_OK(optgpu_copy(ctx, start, share->results.parameters, sizeof answer));
    EXPECT_OK(optgpu_synchronize(ctx));
    EXPECT_OK(optgpu_fit_set_input(share->fit, OPTGPU_IN_OBSERVED, y, 0));
    EXPECT_OK(optgpu_fit_run_mpi(share->fit, MPI_COMM_WORLD, 1, share->count, start));
    EXPECT_OK(run_share(on_host));
    EXPECT_OK(optgpu_copy(ctx, answer, start, sizeof answer));
    EXPECT(fabs(answer[1] / real_at(decay.type, on_host->results.parameters, 1) - 1) < 1e-10);
    EXPECT_OK(optgpu_free(ctx, y));
    EXPECT_OK(optgpu_free(ctx, start));
    optgpu_context_destroy(ctx);
    optgpu_fit_destroy(share->fit);
    optgpu_fit_destroy(on_host->fit);
}

/* The second call is the first probe, which all ranks must then move. */
static void check_probe_undefined_on_one_rank(void) {
    const problem_kind kind = {OPTGPU_F64, 3, 1, 300, .is_callback = true};
    problem *share = open_share(kind), *whole = open_whole(kind);
    share->last_call = rank == ranks - 1 ? 2 : 0;
    whole->last_call = 2;
    share->last_result = whole->last_result = 1;
    compare_and_close(share, whole, OPTGPU_OK);
}

/* On one rank `a` at 0 silences `b`. On the others `b` is on a plateau, which that must not excuse. */
static void check_muting(int muted_rank, bool has_plateau) {
    enum { POINTS = 30 };
    const bool is_muted = rank == muted_rank || !has_plateau;
    const int64_t points = !has_plateau && rank == 0 ? 0 : POINTS;
    double x[POINTS], y[POINTS], lower[] = {0, 0, 0}, parameters[] = {0, 2000, 1};
    for (int i = 0; i < POINTS; i++) {
        x[i] = i;
        y[i] = is_muted ? (i == 0 ? -1 : 0.1) : 3 * exp(-x[i]);
    }
    optgpu_context *ctx = NULL;
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    EXPECT_OK(optgpu_context_create(&ctx, "cpu"));
    EXPECT_OK(
        optgpu_model_parse(&model, is_muted && points > 0 ? "a*exp(-b*x)+c*x" : "c*exp(-b*x)+a*x", "a,b,c"));
    EXPECT_OK(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    EXPECT_OK(optgpu_fit_set_variable(fit, "x", x, 0));
    EXPECT_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, y, 0));
    EXPECT_OK(optgpu_fit_set_input(fit, OPTGPU_IN_LOWER, lower, 0));
    EXPECT_OK(optgpu_fit_set_input(fit, OPTGPU_IN_UPPER, (const double[]){has_plateau ? 0 : 1, 1e4, 1e4}, 0));
    EXPECT(optgpu_fit_run_mpi(fit, MPI_COMM_WORLD, 1, points, parameters) ==
           (has_plateau ? OPTGPU_NOT_CONVERGED : OPTGPU_OK));
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
}

void check_features(void) {
    const int exact = OPTGPU_HAS_JACOBIAN;
    const problem_kind kinds[] = {
        {OPTGPU_F32, 3, 1, 1000, .weighted = true},
        {OPTGPU_F64, 3, 1, 1000, .weighted = true, .loss = OPTGPU_LOSS_HUBER},
        {OPTGPU_F64, 3, 1, 1000, .empty_ranks = 1, .loss = OPTGPU_LOSS_POISSON},
        {OPTGPU_F64, 3, 1500, 20, .empty_ranks = 2},
        {OPTGPU_F64, 3, 4, 300, .weighted = true, .is_callback = true, .callback_flags = exact},
        {OPTGPU_F64, 3, 1, 300, .empty_ranks = 1, .is_callback = true, .callback_flags = exact,
         .gives_residuals = true},
        {OPTGPU_F64, 3, 2, 300, .is_callback = true},
        {OPTGPU_F32, 3, 1, 300, .empty_ranks = 1, .weighted = true, .is_callback = true},
        {OPTGPU_F64, 12, 3, 300, .is_callback = true, .callback_flags = OPTGPU_ROW_BLOCKS,
         .gives_residuals = true},
        {OPTGPU_F64, 60, 2, 400, .is_callback = true, .callback_flags = exact | OPTGPU_ROW_BLOCKS},
        {OPTGPU_F64, 60, 1, 400, .is_callback = true, .callback_flags = exact, .solver = OPTGPU_SOLVER_QR}};
    for (int k = 0; k < COUNT_OF(kinds); k++)
        compare(kinds[k]);
    check_bounds(OPTGPU_SOLVER_AUTO);
    check_bounds(OPTGPU_SOLVER_QR);
    check_probe_undefined_on_one_rank();
    check_muting(0, true);
    check_muting(1, true);
    check_muting(1, false);
    check_gaps(true);
    check_gaps(false);
    check_ragged_batch();
    check_outputs_of_one_rank();
    check_device_arrays();
}
