#include "support/fit_program.h"

#define DECAY_MODEL "y = a*exp(-b*x)+c", "--start", "a=1,b=1,c=0", "--json"

TEST(a_file_is_fitted_on_the_named_device) {
    const char *device = optgpu_context_device(test_context());
    write_scratch_file("decay.csv", decay_table());
    const fit_run run = RUN_FIT("decay.csv", "y = a*exp(-b*x)+c", "--start", "a=1,b=1,c=0", "--device", device,
                                "--precision", "f32");
    CHECK_STATUS(run, 0);
    CHECK_CONTAINS(run.output, test_format("f32, on %s\n", device));
    const char *row = strstr(run.output, "\n  b ");
    REQUIRE(row);
    CHECK_CLOSE(strtod(row + strlen("\n  b "), NULL), 0.5, 1e-4);
}

TEST(sigma_gives_absolute_errors) {
    const fit_run run = FIT_TABLE("y,dy\n1,1\n6,2\n", "y = m", "--start", "m=0", "--sigma", "dy", "--json");
    CHECK_CLOSE(json_number(run, "0/params/m"), 2.0, 1e-9);
    CHECK_CLOSE(json_number(run, "0/stderr/m"), sqrt(0.8), 1e-9);
    CHECK_CLOSE(json_number(run, "0/cost"), 5.0, 1e-9);
}

TEST(bounds_and_fixed_parameters_hold) {
    const char *const ways[][3] = {{"--fix", "b", "0.0"}, {"--upper", "b=0", "null"}};
    for (int i = 0; i < COUNT_OF(ways); i++) {
        const fit_run run = FIT_TABLE(LINE_TABLE, LINE_MODEL, "--json", ways[i][0], ways[i][1]);
        CHECK_CLOSE(json_number(run, "0/params/a"), 33.5 / 14, 1e-9);
        CHECK_EQUAL(json_number(run, "0/params/b"), 0);
        CHECK_JSON(run, "0/stderr/b", ways[i][2]);
    }
    const fit_run run =
        FIT_TABLE(LINE_TABLE, "y = a*x+b", "--start=a=3", "--start=b=0", "--lower=a=2,b=-inf", "--json");
    CHECK_CLOSE(json_number(run, "0/params/b"), 1.0, 1e-9);
    CHECK_JSON(run, "0/param_states/a", "at a bound");
}

TEST(each_loss_has_its_own_cost) {
    const struct {
        const char *name, *scale;
        double cost;
    } losses[] = {{"squares", NULL, 16},
                  {"linear", NULL, 16},
                  {"huber", NULL, 7},
                  {"huber", "--loss-scale=2", 12},
                  {"cauchy", "--loss-scale=2", 4 * log(5)},
                  {"soft_l1", "--loss-scale=2", 8 * (sqrt(5) - 1)},
                  {"poisson", NULL, 2 * (5 * log(5) - 4)}};
    for (int i = 0; i < COUNT_OF(losses); i++) {
        const fit_run run = FIT_TABLE("y\n1\n5\n", "y = m", "--start=m=1", "--max-iterations=0", "--json",
                                      "--loss", losses[i].name, losses[i].scale);
        CHECK_CLOSE(json_number(run, "0/cost"), losses[i].cost, 1e-12);
    }
}

TEST(method_and_precision_change_how_the_answer_is_reached) {
    const fit_run narrow = FIT_TABLE(LINE_TABLE, LINE_MODEL, "--json", "--precision", "f32");
    const double slope = json_number(narrow, "0/params/a");
    CHECK_CLOSE(slope, 1.9, 1e-5);
    CHECK_EQUAL(slope, (float)slope);
    const fit_run damped = FIT_TABLE(decay_table(), DECAY_MODEL, "--method", "lm", "--max-iterations", "2");
    const fit_run undamped = FIT_TABLE(decay_table(), DECAY_MODEL, "--method", "gn", "--max-iterations", "2");
    CHECK(fabs(json_number(damped, "0/cost") - json_number(undamped, "0/cost")) > 1e-6);
    CHECK_CLOSE(json_number(FIT_TABLE(decay_table(), DECAY_MODEL, "--method", "gn"), "0/params/b"), 0.5, 1e-9);
}

TEST(an_unfinished_fit_has_status_1_and_says_what_to_try) {
    fit_run run = FIT_TABLE(decay_table(), DECAY_MODEL, "--max-iterations", "1");
    CHECK_STATUS(run, 1);
    CHECK_JSON(run, "0/state", "iteration limit");
    CHECK_JSON(run, "0/iterations", "1");
    CHECK_CONTAINS(run.errors, "a higher --max-iterations");
    run = FIT_TABLE(LINE_TABLE, "y = log(a-x)", "--start", "a=2");
    CHECK_STATUS(run, 1);
    CHECK_CONTAINS(run.output, "line 4: at the --start values the model is not finite in data row 3");
}

TEST(bad_data_are_named_in_the_users_terms) {
    const char *table = "# run 2\nt,U (V),dU\n0,1,0.1\n1,-3,0.1\n1e39,5,0\n";
    CHECK_REFUSED(FIT_TABLE(table, "U = a*t", "--start=a=1", "--sigma=dU"),
                  "line 5: dU is not positive in data row 3");
    CHECK_REFUSED(FIT_TABLE(table, "log(U) = a*t", "--start=a=1", "--skip-missing"),
                  "line 4: log(U) is not finite in data row 2");
    CHECK_REFUSED(FIT_TABLE(table, "U = a*t", "--start=a=1", "--loss=poisson"), "line 4: U (V) is negative");
    CHECK_REFUSED(FIT_TABLE(table, "U = a*t", "--start=a=1", "--precision=f32"),
                  "line 5: t is outside the range of --precision f32 in data row 3");
    CHECK_REFUSED(FIT_TABLE("x,y\n0,1e-50\n1,2e-50\n", LINE_MODEL, "--precision=f32"), "all of y is too small");
    CHECK_CONTAINS(FIT_TABLE("x,y\n1700000000,1\n1700000600,2\n", LINE_MODEL, "--precision=f32").errors,
                   "fewer than three digits of the changes in x");
    CHECK_REFUSED(FIT_TABLE("x,y\n0,1\n", LINE_MODEL), "1 point cannot determine 2 free parameters");
    CHECK_CLOSE(json_number(FIT_TABLE("x,y\n2,1\n", LINE_MODEL, "--fix=b", "--json"), "0/params/a"), 0.5, 1e-9);
}

TEST(groups_are_fitted_in_order_of_appearance_and_a_bad_one_stops_no_other) {
    const char *table = "g,x,y\nz,0,1\nNA,0,1\nshort,0,1\nz,1,0.5\nbad,0,1\nNA,1,0.25\nbad,1,inf\nz,3,0.25\n";
    const fit_run run = FIT_TABLE(table, "1/y = a*x+b", "--start", "a=0,b=0", "--group", "g", "--json");
    CHECK_STATUS(run, 1);
    const char *const fits[][3] = {{"z", "converged", "3"},
                                   {"NA", "converged", "2"},
                                   {"short", "invalid data", "1"},
                                   {"bad", "invalid data", "2"}};
    for (int i = 0; i < COUNT_OF(fits); i++) {
        CHECK_JSON(run, test_format("%d/group", i), fits[i][0]);
        CHECK_JSON(run, test_format("%d/state", i), fits[i][1]);
        CHECK_JSON(run, test_format("%d/points", i), fits[i][2]);
    }
    CHECK_JSON(run, "4", "absent");
    CHECK_CLOSE(json_number(run, "0/params/a"), 1.0, 1e-9);
    CHECK_CLOSE(json_number(run, "1/params/a"), 3.0, 1e-9);
    CHECK_JSON(run, "3/params", "{\"a\":null,\"b\":null}");
    CHECK_CONTAINS(json_text(run, "3/message"), "line 8: y is not finite in data row 7");
    CHECK_CONTAINS(run.errors, "2 of 4 groups did not converge. The first is 'short'");
}

TEST(a_row_needs_its_group_and_a_group_needs_rows) {
    const char *table = "g,y\nA,\nB,2\n,9\nB,4\n";
    CHECK_REFUSED(FIT_TABLE(table, "y = m", "--start=m=0", "--group=g"), "line 4: g is empty in data row 3");
    const fit_run run = FIT_TABLE(table, "y = m", "--start=m=0", "--group=g", "--skip-missing", "--json");
    CHECK_JSON(run, "0/state", "invalid data");
    CHECK_CLOSE(json_number(run, "1/params/m"), 3.0, 1e-9);
    CHECK_REFUSED(FIT_TABLE(LINE_TABLE, LINE_MODEL, "--group=x"), "no group can be fitted");
}

TEST(bad_options_are_refused_by_name) {
    const char *const cases[][3] = {
        {"--start=c=1,5", NULL, "--start takes NAME=VALUE between commas"},
        {"--start=c=one", NULL, "the value of 'c' is not a number: 'one'"},
        {"--start=c=inf", NULL, "the value of 'c' is not finite"},
        {"--start=a=2", NULL, "--start names 'a' twice"},
        {"--start=exp=2", NULL, "--start: 'exp' is already a function"},
        {"--lower=q=0", NULL, "--lower: 'q' is not one of the parameters"},
        {"--lower=a=2", NULL, "the start value of 'a', 1, is outside its bounds"},
        {"--lower=a=2", "--upper=a=0", "is above its upper bound"},
        {"--upper=a=1e40", "--precision=f32", "outside the range of --precision f32"},
        {"--fix=a=1", NULL, "--fix takes names only"},
        {"--loss=l2", NULL, "must be one of: squares, huber"},
        {"--loss-scale=2", NULL, "--loss-scale needs --loss huber"},
        {"--loss=huber", "--loss-scale=0", "must be a positive number"},
        {"--loss=poisson", "--sigma=y", "takes no --sigma"},
        {"--max-iterations=-1", NULL, "must be a whole number"},
        {"--sigma=dy", NULL, "'dy' is neither a column"},
        {"--device=abacus", NULL, "abacus"},
        {"--colour", NULL, "--help lists the options"},
        {"c=1", NULL, "one argument too many"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(FIT_TABLE(LINE_TABLE, LINE_MODEL, cases[i][0], cases[i][1]), cases[i][2]);
    CHECK_REFUSED(RUN_FIT("data.csv"), "give a file and a formula");
    CHECK_REFUSED(FIT_TABLE(LINE_TABLE, "y = a*x"), "as in --start a=1");
}

TEST(the_program_describes_itself) {
    const char *const cases[][2] = {{"--help", "--skip-missing"},
                                    {"--version", "optgpu-fit " OPTGPU_VERSION "\n"},
                                    {"--list-devices", "MiB, f64 and f32\n"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const fit_run run = RUN_FIT(cases[i][0]);
        CHECK_STATUS(run, 0);
        CHECK_CONTAINS(run.output, cases[i][1]);
    }
}
