/* Formulas and tables at and past their limits, in a process whose memory and CPU time are capped. */
#include "limits/own_process.h"
#include "support/batch.h"
#include "support/fit_program.h"

#include <sys/resource.h>
#include <unistd.h>

enum { MOST_CPU_SECONDS = 30 };

static void cap_process(void) {
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){KIB * MIB, KIB * MIB}) == 0);
    REQUIRE(setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_CPU_SECONDS, MOST_CPU_SECONDS}) == 0);
}

/* Each # in `piece` becomes three characters that are new in each of its repeats. */
static char *repeated(const char *first, const char *piece, int count, const char *last) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    char *text = test_memory((int64_t)(strlen(first) + 3 * strlen(piece) * (size_t)count + strlen(last) + 1));
    char *end = stpcpy(text, first);
    for (int i = 0; i < count; i++) {
        for (const char *c = piece; *c; c++) {
            if (*c == '#')
                end = mempcpy(end, (char[]){letters[i % 26], letters[i / 26 % 52], letters[i / 26 / 52]}, 3);
            else
                *end++ = *c;
        }
    }
    stpcpy(end, last);
    return text;
}

TEST(formulas_and_tables_far_past_the_limits_are_refused_in_a_gigabyte) {
    skip_with_sanitized_memory();
    CONTINUE_IN_OWN_PROCESS(ONE_THREAD);
    cap_process();
    const char *huge = repeated("a", "+a", 5000000, "");
    optgpu_model *model = NULL;
    CHECK_FAILS(optgpu_model_parse(&model, huge, "a"), OPTGPU_INVALID_FORMULA, "formula is longer");
    CHECK_FAILS(optgpu_model_parse(&model, "a", huge), OPTGPU_INVALID_FORMULA, "parameters is longer");
    CHECK_FAILS(optgpu_model_parse(&model, "a", repeated("a", ",#", 24000, "")), OPTGPU_INVALID_FORMULA,
                "limit of 1000");
    static const char *const openings[] = {"(", "-", "+", "a^", "t[", "sin(", "min(a,", "a*(a+", "a<("};
    for (int i = 0; i < COUNT_OF(openings); i++)
        CHECK_FAILS(optgpu_model_parse(&model, repeated("", openings[i], 16000, "a"), "a"),
                    OPTGPU_INVALID_FORMULA, "limit of 200");

    optgpu_context *ctx = open_cpu();
    REQUIRE_OK(optgpu_model_parse(&model, "a*t[x]", "a"));
    for (optgpu_type type = OPTGPU_F64; type <= OPTGPU_F32; type++) {
        const int64_t longest = BY_TYPE(type, INT32_MAX, 1 << 24);
        optgpu_fit *fit = NULL;
        REQUIRE_OK(optgpu_fit_create(&fit, ctx, model, type));
        REQUIRE_OK(optgpu_fit_set_table(fit, "t", huge, longest));
        CHECK_FAILS(optgpu_fit_set_table(fit, "t", huge, longest + 1), OPTGPU_INVALID_ARGUMENT, "length is");
        optgpu_fit_destroy(fit);
    }
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
}

/* Variable or table k holds k + 1, so a name that is bound in another's place changes the answer. */
static double fitted_a(const char *formula, double observed) {
    optgpu_context *ctx = open_cpu();
    optgpu_model *model = NULL;
    optgpu_fit *fit = NULL;
    REQUIRE_OK(optgpu_model_parse(&model, formula, "a"));
    REQUIRE_OK(optgpu_fit_create(&fit, ctx, model, OPTGPU_F64));
    const int64_t variables = optgpu_model_variable_count(model), tables = optgpu_model_table_count(model);
    double *values = TEST_ARRAY(double, variables + tables), a = 1;
    for (int64_t k = 0; k < variables + tables; k++)
        values[k] = (double)(k + 1);
    for (int64_t k = 0; k < variables; k++)
        REQUIRE_OK(optgpu_fit_set_variable(fit, optgpu_model_variable_name(model, k), values + k, 0));
    for (int64_t k = 0; k < tables; k++)
        REQUIRE_OK(optgpu_fit_set_table(fit, optgpu_model_table_name(model, k), values + k, 1));
    REQUIRE_OK(optgpu_fit_set_input(fit, OPTGPU_IN_OBSERVED, &observed, 0));
    REQUIRE_OK(optgpu_fit_run(fit, 1, 1, &a));
    optgpu_fit_destroy(fit);
    optgpu_model_destroy(model);
    optgpu_context_destroy(ctx);
    return a;
}

TEST(the_longest_formulas_are_fitted_in_a_gigabyte) {
    skip_with_sanitized_memory();
    CONTINUE_IN_OWN_PROCESS(ONE_THREAD);
    cap_process();
    CHECK_CLOSE(fitted_a(repeated("a*(0", "+#", 24000, ")"), 24000.0 * 24001), 2.0, 1e-9);
    CHECK_CLOSE(fitted_a(repeated("a*(0", "+#[0]", 14000, ")"), 14000.0 * 14001), 2.0, 1e-9);
    CHECK_CLOSE(fitted_a(repeated("a*x", "+a*x", 24000, ""), 2 * 24001), 2.0, 1e-9);

    /* Written out, this would have 2^2000 terms. */
    char *doubling = test_memory(OPTGPU_MAX_FORMULA_LENGTH), *end = stpcpy(doubling, "u0=a*x;");
    for (int i = 0; i < 2000; i++)
        end += sprintf(end, "u%d=(u%d+abs(u%d))/2;", i + 1, i, i);
    stpcpy(end, "u2000");
    CHECK_CLOSE(fitted_a(doubling, 2), 2.0, 1e-9);
}

TEST(a_table_that_exceeds_the_memory_is_refused) {
    skip_with_sanitized_memory();
    const char *path = test_format("%s/large.csv", scratch_folder()),
               *rows = repeated("", "1,2\n", 1 << 18, "");
    FILE *file = fopen(path, "w");
    REQUIRE(file);
    bool is_written = fputs("x,y\n", file) >= 0;
    for (int mebibytes = 0; mebibytes < 128; mebibytes++)
        is_written &= fputs(rows, file) >= 0;
    REQUIRE(fclose(file) == 0 && is_written);
    CHECK_REFUSED(run_fit_program((fit_command){.arguments = ARGUMENTS(path, LINE_MODEL),
                                                .variable = "OPENBLAS_NUM_THREADS=1",
                                                .memory_bytes = 256 * MIB}),
                  "the table is too large for the memory");
    unlink(path);
}

/* It would take minutes if each name met each heading. */
TEST(a_formula_may_use_thousands_of_columns) {
    enum { COLUMNS = 5000 };
    const char *zeros = repeated("", ",0", COLUMNS, "\n");
    write_scratch_file("wide.csv", test_format("%s0,1%s1,3%s2,5%s", repeated("x,y", ",# (s)", COLUMNS, "\n"),
                                               zeros, zeros, zeros));
    const char *formula = repeated("y = a*x+b", "+\"# (s)\"", COLUMNS, "");
    const fit_run run = run_fit_program(
        (fit_command){.arguments = ARGUMENTS("wide.csv", formula, "--start", "a=1,b=0", "--json"),
                      .cpu_seconds = MOST_CPU_SECONDS});
    CHECK_STATUS(run, 0);
    CHECK_CLOSE(json_number(run, "0/params/a"), 2.0, 1e-9);
}
