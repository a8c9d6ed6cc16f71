#include "support/fit_program.h"

TEST(json_holds_the_textbook_line) {
    const fit_run run = FIT_TABLE(LINE_TABLE, LINE_MODEL, "--json");
    CHECK_STATUS(run, 0);
    CHECK_CONTAINS(run.output, "{\"fits\":[{\"group\":null,\"state\":\"converged\",\"params\":{\"a\":");
    CHECK_CLOSE(json_number(run, "0/params/a"), 1.9, 1e-10);
    CHECK_CLOSE(json_number(run, "0/cost"), 0.21, 1e-10);
    CHECK_CLOSE(json_number(run, "0/stderr/a"), sqrt(0.105 / 5), 1e-9);
    CHECK_CLOSE(json_number(run, "0/stderr/b"), sqrt(0.105 * 0.7), 1e-9);
    CHECK_CLOSE(json_number(run, "0/correlations/0/1"), -1.5 / sqrt(3.5), 1e-9);
    CHECK_JSON(run, "0/rank_deficient", "false");
    CHECK_JSON(run, "0/freedom", "2");
    CHECK(json_number(run, "0/iterations") >= 1);
}

TEST(json_keeps_every_digit_and_any_text) {
    const fit_run run = FIT_TABLE("g,x,y\n\"\"\"\\n\t\x1b\u00b5\n\"\"\",1,2\n", "y = a*x+b", "--start",
                                  "a=1,b=0.30000000000000004", "--fix", "b", "--group", "g", "--json");
    CHECK_JSON(run, "0/group", "\"\\n\t\x1b\u00b5\n\"");
    CHECK_EQUAL(json_number(run, "0/params/b"), 0.30000000000000004);
    CHECK_JSON(run, "0/stderr/a", "null");
    CHECK_JSON(run, "0/param_states/a", "no degrees of freedom");
}

TEST(the_report_shows_values_errors_correlations_and_verdict) {
    const fit_run run = FIT_TABLE(LINE_TABLE, LINE_MODEL);
    CHECK_STATUS(run, 0);
    const char *const parts[] = {" 1.9   0.14491      (7.63%)\n", " -0.802\n", "Degrees of freedom: 2\n",
                                 "Reduced chi-square: 0.105 ", "The fit converged"};
    for (int i = 0; i < COUNT_OF(parts); i++)
        CHECK_CONTAINS(run.output, parts[i]);
    CHECK(!*run.errors);
    CHECK_CONTAINS(FIT_TABLE(LINE_TABLE, LINE_MODEL, "--loss=huber").output, "approximate under a robust loss");
    CHECK_CONTAINS(FIT_TABLE("y\n1\n5\n", "y = m", "--start=m=1", "--loss=poisson").output,
                   "Reduced deviance:   2.911");
    CHECK_CONTAINS(FIT_TABLE("y\n1700000000.124\n1700000000.126\n", "y = m", "--start=m=0").output,
                   " 1700000000.125 ");
}

TEST(a_report_of_many_parameters_lists_only_strong_correlations) {
    const char *table = "x,y\n20,1\n21,3\n22,4\n", *formula = "y = (x>19)*(a*x+b)", *start = "a=0,b=0";
    for (int i = 0; i < 12; i++) {
        table = test_format("%s%d,1\n", table, i);
        formula = test_format("%s+p%d*(x==%d)", formula, i, i);
        start = test_format("%s,p%d=0", start, i);
    }
    CHECK_CONTAINS(FIT_TABLE(table, formula, "--start", start).output, "+-0.9:\n   -0.999  a, b\n\n");
}

TEST(undetermined_parameters_are_flagged) {
    const fit_run run = FIT_TABLE(LINE_TABLE, "y = p*q*x+b", "--start", "p=1,q=2,b=0", "--json");
    CHECK_STATUS(run, 0);
    CHECK_JSON(run, "0/rank_deficient", "true");
    CHECK_JSON(run, "0/stderr/p", "null");
    CHECK_CLOSE(json_number(run, "0/cost"), 0.21, 1e-9);
    const char *report = FIT_TABLE(LINE_TABLE, "y = p*q*x+b", "--start", "p=1,q=2,b=0").output;
    CHECK_CONTAINS(report, "none: undetermined");
    CHECK_CONTAINS(report, "WARNING: the fit is rank deficient");
}

TEST(a_result_that_cannot_be_written_is_an_error) {
    const fit_command command = {ARGUMENTS("-", LINE_MODEL), LINE_TABLE, .output_path = "/dev/full"};
    CHECK_REFUSED(run_fit_program(command), "cannot write the output: No space left");
}

TEST(long_work_shows_progress_on_a_terminal_and_erases_it) {
    const fit_run run = run_fit_program((fit_command){ARGUMENTS("-", LINE_MODEL, "--json"), LINE_TABLE,
                                                      .on_terminal = true, .input_delay_ms = 520});
    CHECK_CONTAINS(run.errors, "Fitting, iteration ");
    const char *last_line = strrchr(run.errors, '\r');
    CHECK(last_line && strcmp(last_line, "\r\033[K") == 0);
    CHECK_CLOSE(json_number(run, "0/params/a"), 1.9, 1e-9);
}

/* GLib's interned strings, which lose a whole table for each 2048, would show as a leak under sanitizers. */
TEST(thousands_of_groups_are_named_without_losing_memory) {
    enum { GROUPS = 2500, LONGEST_ROW = 16 };
    char *table = test_memory(GROUPS * LONGEST_ROW), *end = stpcpy(table, "id,x,y\n");
    for (int group = 0; group < GROUPS; group++)
        end += sprintf(end, "g%d,1,2\n", group);
    const fit_run run = FIT_TABLE(table, "y = a*x", "--start", "a=1", "--group", "id");
    CHECK_STATUS(run, 0);
    CHECK(strstr(run.output, "== id: g0 (1 point)") && strstr(run.output, "== id: g2499 (1 point)"));
}
