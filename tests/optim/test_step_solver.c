#include "support/batch.h"

static batch fit_with(const batch *b, optgpu_step_solver solver, int max_iterations) {
    batch twin = batch_twin(b, b->ctx, b->type);
    REQUIRE_OK(optgpu_fit_set_int(twin.fit, OPTGPU_STEP_SOLVER, solver));
    REQUIRE_OK(optgpu_fit_set_int(twin.fit, OPTGPU_MAX_ITERATIONS, max_iterations));
    REQUIRE(batch_run(&twin) <= OPTGPU_NOT_CONVERGED);
    batch_close(&twin);
    return twin;
}

/* The further from 0 its points are, the worse its condition. */
static batch exact_parabola(optgpu_context *ctx, double first_x) {
    batch b = batch_open(ctx, OPTGPU_F64, "a+b*x+c*x*x", "a,b,c", 1, 30);
    batch_spread_x(&b, first_x, first_x + 1);
    batch_simulate(&b, 0, VALUES(first_x * first_x, first_x, 1), 0,
                   VALUES(1.3 * first_x * first_x, 0.8 * first_x, 1.2), &(uint64_t){1});
    return b;
}

static double error_of_first_step(const batch *b, optgpu_step_solver solver) {
    return fabs(fit_with(b, solver, 1).parameters[2] - 1);
}

TEST(qr_keeps_the_digits_that_auto_may_give_up) {
    optgpu_context *cpu = open_cpu();
    batch b = exact_parabola(cpu, 10);
    CHECK(error_of_first_step(&b, OPTGPU_SOLVER_AUTO) > 1e-12);
    CHECK(error_of_first_step(&b, OPTGPU_SOLVER_QR) < 1e-12);
    CHECK(error_of_first_step(&b, OPTGPU_SOLVER_SVD) < 1e-12);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

TEST(cholesky_steps_from_poor_sums_but_its_verdict_is_confirmed) {
    optgpu_context *cpu = open_cpu();
    batch b = exact_parabola(cpu, 300);
    CHECK(error_of_first_step(&b, OPTGPU_SOLVER_AUTO) < 1e-8);
    CHECK(error_of_first_step(&b, OPTGPU_SOLVER_CHOLESKY) > 1e-6);
    b.weighted = true;
    const batch cholesky = fit_with(&b, OPTGPU_SOLVER_CHOLESKY, 100),
                automatic = fit_with(&b, OPTGPU_SOLVER_AUTO, 100);
    CHECK_EQUAL(cholesky.states[0], OPTGPU_STATE_CONVERGED);
    CHECK_NEAR(cholesky.parameters[2], 1, 1e-8);
    CHECK_CLOSE(cholesky.errors[2], automatic.errors[2], 1e-8);
    batch_close(&b);
    optgpu_context_destroy(cpu);
}

TEST(svd_takes_the_shortest_step_and_every_solver_finds_the_rank) {
    FOR_EACH_TYPE (type) {
        batch b = batch_open(test_context(), type, "(a+0.3*b)*x+c", "a,b,c", 8, 30);
        uint64_t seed = 2;
        for (int64_t index = 0; index < b.fits; index++)
            batch_simulate(&b, index, VALUES(4, 10, 1), 0.01, VALUES(3, 10, 1), &seed);
        for (optgpu_step_solver solver = OPTGPU_SOLVER_CHOLESKY; solver <= OPTGPU_SOLVER_SVD; solver++) {
            const batch got = fit_with(&b, solver, 100);
            for (int64_t index = 0; index < b.fits; index++)
                CHECK_THAT(got.states[index] == OPTGPU_STATE_CONVERGED && got.ranks[index] == 2, "solver %d",
                           (int)solver);
            if (solver != OPTGPU_SOLVER_CHOLESKY)
                CHECK_NEAR(0.3 * (got.parameters[1] - 10),
                           solver == OPTGPU_SOLVER_SVD ? got.parameters[0] - 3 : 0, 1e-4);
        }
        batch_close(&b);
    }
}

TEST(every_solver_gives_the_same_answer_under_bounds_and_a_loss) {
    FOR_EACH_TYPE (type) {
        batch b = batch_of_decays(test_context(), type, 4, 30);
        batch_add_box(&b);
        b.lower[2] = b.parameters[2] = 2;
        b.fixed[4] = 1;
        b.loss = OPTGPU_LOSS_SOFT_L1;
        b.loss_scale = 0.1;
        for (optgpu_step_solver solver = OPTGPU_SOLVER_CHOLESKY; solver <= OPTGPU_SOLVER_SVD; solver++) {
            batch got = fit_with(&b, solver, 1000);
            for (int64_t index = 0; index < b.fits; index++)
                check_minimum(&got, index);
        }
        CHECK_FAILS(optgpu_fit_set_int(b.fit, OPTGPU_STEP_SOLVER, 4), OPTGPU_INVALID_ARGUMENT,
                    "OPTGPU_STEP_SOLVER");
        batch_close(&b);
    }
}
