/* Covariances, and the reasons why an error cannot be given. */
#include "random.h"
#include "support/batch.h"

TEST(standard_errors_cover_the_truth) {
    batch b = batch_open(test_context(), OPTGPU_F32, "a*exp(-b*x)+c", "a,b,c", 10000, 30);
    const double truth[] = {5, 4, 1};
    uint64_t seed = 21;
    b.weighted = b.shares_sigma = true;
    for (int64_t i = 0; i < b.points; i++)
        b.sigma[i] = 0.05;
    for (int64_t index = 0; index < b.fits; index++)
        batch_simulate(&b, index, truth, 0.05, (const double[]){4, 3, 0}, &seed);
    REQUIRE_OK(batch_run(&b));
    check_coverage(&b, truth);
    batch_close(&b);
}

TEST(the_covariance_inverts_the_information) {
    FOR_EACH_TYPE (type) {
        for (int weighted = 0; weighted < 2; weighted++) {
            batch b = batch_of_decays(test_context(), type, 20, 30);
            b.weighted = weighted;
            REQUIRE_OK(batch_run(&b));
            for (int64_t index = 0; index < b.fits && check_minimum(&b, index); index++)
                CHECK(b.freedoms[index] == 27 && b.covariances[9 * index + 1] == b.covariances[9 * index + 3]);
            batch_close(&b);
        }
    }
}

TEST(errors_without_degrees_of_freedom_need_a_sigma) {
    batch b = batch_of_decays(test_context(), OPTGPU_F64, 1, 3);
    REQUIRE_OK(batch_run(&b));
    CHECK(b.freedoms[0] == 0 && isnan(b.errors[1]) && isnan(b.covariances[1]));
    CHECK_CONTAINS(optgpu_parameter_state_name(b.parameter_states[1]), "no degrees of freedom");
    b.weighted = true;
    REQUIRE_OK(batch_run(&b));
    CHECK(b.parameter_states[1] == OPTGPU_PARAMETER_ESTIMATED && b.errors[1] > 0);
    batch_close(&b);
}

TEST(only_the_parameters_that_can_trade_off_are_undetermined) {
    /* In both, the parameter c is the textbook line's, at the given place. */
    const struct {
        const char *formula;
        int in_line;
    } models[] = {{"a*b*x+c", 0}, {"a+b+c*x", 1}};
    FOR_EACH_TYPE (type) {
        for (int i = 0; i < COUNT_OF(models); i++) {
            batch b = batch_open(test_context(), type, models[i].formula, "a,b,c", 1, 60);
            uint64_t seed = 51;
            batch_simulate(&b, 0, VALUES(1, 2, 3), 0.1, VALUES(2, 2, 1), &seed);
            REQUIRE_OK(batch_run(&b));
            double line[2] = {0, 0}, line_errors[2];
            optgpu_context *cpu = open_cpu();
            REQUIRE_OK(optgpu_curve_fit(cpu, "a+b*x", "a,b", b.points, b.x, b.y, NULL, line, line_errors));
            optgpu_context_destroy(cpu);
            CHECK(b.ranks[0] == 2 && b.freedoms[0] == 58);
            for (int j = 0; j < 2; j++)
                CHECK(b.parameter_states[j] == OPTGPU_PARAMETER_UNDETERMINED && isnan(b.errors[j]) &&
                      isnan(b.covariances[3 * j + 2]) && isnan(b.covariances[6 + j]));
            CHECK_CLOSE(b.errors[2], line_errors[models[i].in_line], BY_TYPE(type, 1e-10, 1e-3));
            batch_close(&b);
        }
    }
}
