/* Bounds where the model is degenerate or ill-conditioned. These concern the iteration, which all devices
 * share, so they run on the CPU. */
#include "random.h"
#include "support/batch.h"

static batch on_cpu(const char *formula, const char *names, int64_t fits, const double *truth,
                    const double *start) {
    optgpu_context *cpu = open_cpu();
    batch b = batch_open(cpu, OPTGPU_F64, formula, names, fits, 50);
    optgpu_context_destroy(cpu);
    uint64_t seed = 67;
    batch_spread_x(&b, 0.2, 10);
    batch_add_box(&b);
    for (int64_t index = 0; index < fits; index++)
        batch_simulate(&b, index, truth, 0.02, start, &seed);
    memset(b.lower, 0, (size_t)(fits * b.n) * sizeof *b.lower);
    return b;
}

static void check_all_reach_the_noise(batch *b) {
    REQUIRE_OK(batch_run(b));
    for (int64_t index = 0; index < b->fits && check_minimum(b, index); index++)
        CHECK(b->costs[index] < 2 * 50 * 0.02 * 0.02);
    batch_close(b);
}

TEST(an_amplitude_that_starts_far_too_small_does_not_derail_the_shape) {
    batch hill = on_cpu("a*x^n/(k^n+x^n)+c", "a,n,k,c", 20, VALUES(5, 2, 3, 0.2), VALUES(0.01, 2, 3, 0.2));
    check_all_reach_the_noise(&hill);
    batch peak =
        on_cpu("a*exp(-(x-m)^2/(2*s^2))+c", "a,m,s,c", 20, VALUES(5, 5, 1, 1), VALUES(1e-10, 4.7, 1.2, 0.5));
    check_all_reach_the_noise(&peak);
}

TEST(a_fraction_held_at_one_leaves_the_other_component_undetermined) {
    batch b =
        on_cpu("a*(f*exp(-k*x)+(1-f)*exp(-2*l*x))", "a,f,k,l", 1, VALUES(5, 1.2, 0.5, 1), VALUES(5, 1, 0.5, 1));
    b.upper[1] = 1;
    REQUIRE_OK(batch_run(&b));
    CHECK(b.parameter_states[1] == OPTGPU_PARAMETER_AT_BOUND &&
          b.parameter_states[3] == OPTGPU_PARAMETER_UNDETERMINED);
    batch_close(&b);
}

TEST(a_bound_without_a_push_does_not_hide_redundancy) {
    batch b = on_cpu("c+a*(x+100)+b*(x+101)", "c,a,b", 100, VALUES(0, 1, 2), VALUES(0, 1, 2));
    REQUIRE_OK(batch_run(&b));
    for (int64_t at = 0; at < 3 * b.fits; at++)
        CHECK(b.ranks[at / 3] == 2 && b.parameter_states[at] == OPTGPU_PARAMETER_UNDETERMINED);
    batch_close(&b);
}

TEST(non_negative_sums_of_exponentials_satisfy_the_kkt_conditions) {
    enum { TERMS = 18 };
    const char *formula = "0", *names = "";
    double truth[TERMS] = {[3] = 2, [11] = 1}, start[TERMS];
    for (int j = 0; j < TERMS; j++) {
        formula = test_format("%s+p%d*exp(-x/%d*4)", formula, j, j + 1);
        names = test_format("%s,p%d", names, j);
        start[j] = j % 2;
    }
    for (optgpu_method method = OPTGPU_LEVENBERG_MARQUARDT; method <= OPTGPU_GAUSS_NEWTON; method++) {
        batch b = on_cpu(formula, names + 1, 30, truth, start);
        REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_METHOD, method));
        check_all_reach_the_noise(&b);
    }
}
