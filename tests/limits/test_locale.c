/* A host program may choose a locale with a decimal comma, in which letters such as ä are alphabetic. */
#include "limits/own_process.h"
#include "optim/describe.h"
#include "support/batch.h"
#include "support/fit_program.h"

#include <locale.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define GERMAN "de_DE.ISO-8859-1"
#define FORMULA "a*1.5 + 2.5e-1*x + min(.125, 1.5d3) + b*x^1.75"

/* Few machines have it installed, so it is compiled from the sources in the package `locales`. */
static void provide_german_locale(void) {
    char *const arguments[] = {
        "localedef", "-i", "de_DE", "-f", "ISO-8859-1", test_format("%s/" GERMAN, scratch_folder()), NULL};
    pid_t child = 0;
    int status = 0;
    if (posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        skip_test("it needs localedef and the package locales");
}

typedef struct {
    double value;
    const char *kernel;
} reading;

static reading read_formula(void) {
    static const device_description gpu = {.largest_group = 256, .subgroup_size = 32};
    batch b = batch_open(test_context(), OPTGPU_F32, FORMULA, "a,b", 1, 2);
    float x[] = {16, 16}, parameters[] = {2, 1}, values[2] = {0};
    REQUIRE_OK(optgpu_fit_set_variable(b.fit, "x", x, 0));
    REQUIRE_OK(optgpu_fit_set_input(b.fit, OPTGPU_IN_OBSERVED, x, 0));
    REQUIRE_OK(optgpu_fit_set_int(b.fit, OPTGPU_LOSS, OPTGPU_LOSS_HUBER));
    REQUIRE_OK(optgpu_fit_set_real(b.fit, OPTGPU_ROBUST_SCALE, 0.3));
    REQUIRE_OK(optgpu_fit_evaluate(b.fit, 1, 2, parameters, values));
    fit_job job;
    fit_kernel_source source = {0};
    REQUIRE_OK(optgpu_describe_fit(b.fit, 1, 2, parameters, &job));
    const kernel_shape shape = optgpu_choose_shape(&job, 1, false, &gpu);
    REQUIRE_OK(optgpu_write_kernel_source(&job, &shape, &source));
    const reading found = {(double)values[0], test_format("%s", source.text)};
    free(source.text);
    batch_close(&b);
    return found;
}

static void check_formulas(void) {
    REQUIRE(setlocale(LC_ALL, "") && strcmp(localeconv()->decimal_point, ",") == 0);
    const reading german = read_formula();
    CHECK_CLOSE(german.value, 3 + 4 + 0.125 + 128, 1e-6);
    optgpu_model *model = NULL;
    CHECK_FAILS(optgpu_model_parse(&model, "a*1,5", "a"), OPTGPU_INVALID_FORMULA, "found ','");
    CHECK_FAILS(optgpu_model_parse(&model, "a*\xe4", "a"), OPTGPU_INVALID_FORMULA, "not printable ASCII");
    CHECK_CONTAINS(test_format("%.1f", 1.5), "1,5");

    REQUIRE(setlocale(LC_ALL, "C"));
    const reading plain = read_formula();
    CHECK(german.value == plain.value && strcmp(german.kernel, plain.kernel) == 0);
}

static void check_tables(void) {
    static const char *const tables[] = {LINE_TABLE, "x;y\n0;1\n1;3,4\n2;4,7\n3;6,9\n"};
    for (int i = 0; i < 2 * COUNT_OF(tables); i++) {
        fit_command command = {.arguments = ARGUMENTS("-", "y = a*x+b*0.5", "--start", "a=1.5,b=0.25",
                                                      "--lower", "b=0.125", i % 2 ? "--json" : NULL),
                               .input = tables[i / 2]};
        const fit_run german = run_fit_program(command);
        command.variable = "LC_ALL=C";
        CHECK_STATUS(german, 0);
        CHECK(strcmp(german.output, run_fit_program(command).output) == 0);
        if (i % 2)
            CHECK_CLOSE(json_number(german, "0/params/b"), 2.3, 1e-12);
    }
}

TEST(formulas_and_tables_read_the_same_in_a_german_locale) {
    if (!is_own_process())
        provide_german_locale();
    CONTINUE_IN_OWN_PROCESS(test_format("LOCPATH=%s", scratch_folder()), "LC_ALL=" GERMAN);
    check_formulas();
    check_tables();
}
