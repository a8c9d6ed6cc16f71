#include "support/harness.h"

static const char *output_on(const char *device, const char *example, const char *argument, int wanted_status) {
    char *variables[] = {test_format("OPTGPU_DEVICE=%s", device), NULL};
    return run_built_program(test_format("examples/optim/%s", example), argument, variables, wanted_status);
}

static const char *output_of(const char *example, const char *argument, int wanted_status) {
    return output_on(optgpu_context_device(test_context()), example, argument, wanted_status);
}

static void read_numbers_after(const char *output, const char *label, int count, double *numbers) {
    char *rest = strstr(output, label);
    REQUIRE(rest);
    rest += strlen(label);
    for (int k = 0; k < count; k++)
        numbers[k] = strtod(rest, &rest);
}

static double number_after(const char *output, const char *label) {
    double number = 0;
    read_numbers_after(output, label, 1, &number);
    return number;
}

TEST(the_first_fit_prints_the_readmes_answer) {
    skip_without_fp64();
    const char *output = output_of("first_fit", NULL, 0);
    CHECK_CONTAINS(output, "b = 0.5015 +- 0.0083");
}

static void check_position_errors(const char *output) {
    double row[2];
    read_numbers_after(output, "\nx0 ", 2, row);
    const double against_truth = row[0], estimated = row[1];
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

TEST(the_ode_example_finds_the_pendulums_length) {
    const char *output = output_on("cpu", "ode_fit", NULL, 0);
    CHECK_CONTAINS(output, "converged");
    CHECK_NEAR(number_after(output, "length  = "), 1.5, 0.005);
}

TEST(gauss_newton_matches_levenberg_marquardt_only_from_good_starts) {
    enum { NEWTON_FOUND, NEWTON_STEPS, MARQUARDT_FOUND, MARQUARDT_STEPS, COLUMNS };
    const char *output = output_on("cpu", "gauss_newton", NULL, 0);
    double near[COLUMNS], far[COLUMNS];
    read_numbers_after(output, "1.05x", COLUMNS, near);
    read_numbers_after(output, "2.00x", COLUMNS, far);
    CHECK(near[NEWTON_FOUND] == 200 && near[MARQUARDT_FOUND] == 200);
    CHECK_NEAR(near[NEWTON_STEPS], near[MARQUARDT_STEPS], 0.5);
    CHECK(far[NEWTON_FOUND] > 50 && far[NEWTON_FOUND] < far[MARQUARDT_FOUND]);
    CHECK(far[NEWTON_STEPS] > far[MARQUARDT_STEPS]);
}

enum { MAP_SIDE = 128 };

static double mean_grey_around(const unsigned char *pixels, int x, int y) {
    double sum = 0;
    for (int row = y - 5; row < y + 5; row++)
        for (int column = x - 5; column < x + 5; column++)
            sum += pixels[row * MAP_SIDE + column];
    return sum / 100;
}

TEST(the_t2_map_shows_each_tube_at_its_time_and_the_air_in_black) {
    const char *path = test_format("%s/t2_map.pgm", scratch_folder()), header[] = "P5 128 128 255\n";
    const char *device = test_device_compiles_slowly() ? "cpu" : optgpu_context_device(test_context());
    CHECK_CLOSE(number_after(output_on(device, "t2_map", path, 0), "10% in "), M_PI * 56 * 56, 0.005);
    const size_t header_bytes = strlen(header), bytes = header_bytes + MAP_SIDE * MAP_SIDE;
    unsigned char *picture = TEST_ARRAY(unsigned char, bytes + 1);
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    CHECK_EQUAL(fread(picture, 1, bytes + 1, file), bytes);
    fclose(file);
    CHECK(memcmp(picture, header, header_bytes) == 0);
    const int regions[][3] = {{64, 36, 40}, {40, 78, 140}, {88, 78, 200}, {64, 105, 80}, {8, 8, 0}};
    for (int k = 0; k < COUNT_OF(regions); k++)
        CHECK_CLOSE(mean_grey_around(picture + header_bytes, regions[k][0], regions[k][1]),
                    (double)regions[k][2], 0.015);
}

TEST(the_mixed_precision_example_gets_the_fp64_answer_and_says_what_ran) {
    skip_without_fp64();
    const char *output = output_of("mixed_precision", "8", 0),
               *mixed =
                   strstr(output, test_format("mixed on %s: converged", optgpu_context_device(test_context())));
    REQUIRE(mixed);
    CHECK_EQUAL(number_after(mixed, "with ") > 0, test_device_is_gpu());
    CHECK_EQUAL(strstr(output, "both fits ran in fp64") == NULL, test_device_is_gpu());
    CHECK(number_after(output, "from the truth: ") < 0.02);
    CHECK(number_after(output, "from fp64: ") < 1e-9);
}
