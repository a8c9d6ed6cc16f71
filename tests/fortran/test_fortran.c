/* Runs the Fortran programs beside this file, and compares the lists that list-api.sh has made. */
#include "support/harness.h"

enum { LINE_BYTES = 1024, FEWEST_API_LINES = 250 };

static void check_program(const char *name) {
    CHECK_CONTAINS(run_fortran_program(test_format("tests/fortran/%s", name)), "checks passed");
}

TEST(one_call_fits_take_sections_and_both_kinds) { check_program("curve_fits"); }

TEST(plans_take_their_sizes_from_their_arrays) { check_program("plans"); }

TEST(a_plan_refuses_an_array_of_the_wrong_layout_type_or_shape) { check_program("refusals"); }

TEST(callbacks_get_their_data_rows_and_fits) { check_program("callbacks"); }

TEST(matrix_routines_agree_with_matmul) { check_program("matrices"); }

TEST(device_arrays_are_passed_on_untouched) { check_program("devices"); }

TEST(the_module_has_every_constant_function_and_key_of_the_headers) {
    skip_unless_built("tests/fortran/api-of-c.txt", "this build has no Fortran");
    FILE *c = fopen(test_format("%s/tests/fortran/api-of-c.txt", build_folder()), "r");
    FILE *fortran = fopen(test_format("%s/tests/fortran/api-of-fortran.txt", build_folder()), "r");
    REQUIRE(c && fortran);
    char wanted[LINE_BYTES], got[LINE_BYTES];
    int lines = 0;
    while (fgets(wanted, sizeof wanted, c) && fgets(got, sizeof got, fortran) &&
           CHECK_THAT(strcmp(wanted, got) == 0, "C has %s    but Fortran has %s", wanted, got))
        lines++;
    CHECK(feof(c) && fgetc(fortran) == EOF && lines >= FEWEST_API_LINES);
    fclose(c);
    fclose(fortran);
}

TEST(the_first_fit_in_fortran_prints_the_readmes_answer) {
    CHECK_CONTAINS(run_fortran_program("examples/optim/first_fit"), "b = 0.5015 +- 0.0083");
}

/* No device is named, so the program has to find the GPU by itself. */
TEST(the_fortran_batch_runs_on_the_best_device) {
    skip_unless_built("examples/optim/batch_f90", "this build has no Fortran");
    int64_t devices = 0;
    REQUIRE_OK(optgpu_device_count(&devices));
    const char *output =
        run_built_program("examples/optim/batch_f90", NULL, (char *[]){"OPTGPU_DEVICE=auto", NULL}, 0);
    CHECK_THAT((strstr(output, "device: cpu\n") != NULL) == (devices == 1), "%s", output);
    CHECK_CONTAINS(output, "converged: 200000 of 200000");
    CHECK_CONTAINS(output, "rms error of b: 0.00");
}

TEST(the_minpack_example_gets_the_readmes_answer_from_both_drivers) {
    const char *output = run_fortran_program("examples/optim/minpack");
    CHECK_CONTAINS(output, "lmder1: info = 1");
    CHECK_CONTAINS(output, "b = 0.5015 +- 0.0083");
    CHECK_CONTAINS(output, "lmdif1: info = 1, x = 5.0132 0.5015 0.9997");
}
