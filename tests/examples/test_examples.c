#include "support/harness.h"

static const char *output_of(const char *example, const char *argument, int wanted_status) {
    char *variables[] = {test_format("OPTGPU_DEVICE=%s", optgpu_context_device(test_context())), NULL};
    return run_built_program(test_format("examples/optim/%s", example), argument, variables, wanted_status);
}

TEST(the_first_fit_prints_the_readmes_answer) {
    skip_without_fp64();
    const char *output = output_of("first_fit", NULL, 0);
    CHECK_CONTAINS(output, "b = 0.5015 +- 0.0083");
}

static void check_position_errors(const char *output) {
    const char *row = strstr(output, "\nx0 ");
    REQUIRE(row);
    char *rest = NULL;
    const double against_truth = strtod(row + strlen("\nx0 "), &rest), estimated = strtod(rest, NULL);
    CHECK(against_truth > 0 && against_truth < 0.05);
    CHECK_CLOSE(estimated, against_truth, 0.05);
}

TEST(the_demo_reports_device_speed_and_accuracy) {
    const char *output = output_of("spots", "20000", 0);
    CHECK_CONTAINS(output, test_format("device: %s (", optgpu_context_device(test_context())));
    CHECK_CONTAINS(output, "fits per second");
    CHECK_CONTAINS(output, "converged: 20000 of 20000");
    check_position_errors(output);
}

TEST(the_spline_example_locates_emitters_as_well_as_it_claims) {
    const char *output = output_of("spline_psf", "5000", 0);
    CHECK_CONTAINS(output, "all converged");
    check_position_errors(output);
}

TEST(the_nist_example_prints_its_table) {
    const char *output = output_of("nist", scratch_folder(), 2);
    CHECK_CONTAINS(output, "Bennett5.dat: No such file");
    const char *folder = getenv("NIST_DIR");
    if (!folder || !*folder)
        SKIP("set NIST_DIR to the folder of NIST's .dat files");
    skip_without_fp64();
    output = output_of("nist", folder, 0);
    CHECK_CONTAINS(output, "54 of 54 runs reach 8 digits");
}
