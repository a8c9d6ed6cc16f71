#include "support/fit_program.h"

static double slope_of(const char *table, const char *formula) {
    return json_number(FIT_TABLE(table, formula, "--start", "a=1,b=0", "--json"), "0/params/a");
}

TEST(the_left_side_may_be_an_expression_of_columns) {
    CHECK_CLOSE(slope_of("x,y\n0,10\n1,1000\n2,100000\n", "log10(y) = a*x+b"), 2.0, 1e-9);
    CHECK_CLOSE(slope_of("x,y,n\n0,2,2\n1,12,3\n2,28,4\n", "(n>=0)*y/n = a*x*(x!=9)+b"), 3.0, 1e-9);
}

TEST(definitions_may_precede_the_equation_or_follow_its_left_side) {
    CHECK_CLOSE(slope_of(LINE_TABLE, "u = x/2; y = a*u+b;"), 3.8, 1e-9);
    CHECK_CLOSE(slope_of(LINE_TABLE, "y = u = x/2; a*u+b"), 3.8, 1e-9);
}

TEST(quotes_reach_any_column) {
    const char *table = "\u0394t,U (V),U (mV),\"a=b;\"\"c\"\"\"\n0,1,1000,0\n1,3,3000,4\n";
    CHECK_CLOSE(slope_of(table, "\"U (mV)\" = a*\"\u0394t\"+b"), 2000.0, 1e-9);
    CHECK_CLOSE(slope_of(table, "\"U (V)\" = a*\"a=b;\"\"c\"\"\"+b"), 0.5, 1e-9);
    CHECK_REFUSED(FIT_TABLE(table, "U = a*\"\u0394t\"", "--start", "a=1"),
                  "'U' could be column 2 ('U (V)') or");
    CHECK_REFUSED(FIT_TABLE(table, "U (V) = a", "--start", "a=1"), "goes in double quotes");
}

TEST(a_name_that_could_mean_two_things_is_refused_or_noted) {
    const char *table = "x,pi (kPa)\n0,1\n1,3\n";
    CHECK_REFUSED(FIT_TABLE(table, "pi = a*x+b", "--start", "a=1,b=0"), "'pi' is both a column");
    CHECK_CLOSE(slope_of(table, "\"pi\" = a*x*pi+b"), 2 / M_PI, 1e-9);
    CHECK_REFUSED(FIT_TABLE(LINE_TABLE, "u = x; y = 2*u; y = a*y+b", "--start", "a=1,b=0"),
                  "the left side uses 'y', but a definition");
    const char *const rivals[] = {"x,Y,y (error)\n0,1,1\n1,3,2\n", "x,y (error),Y\n0,1,1\n1,3,2\n"};
    for (int i = 0; i < COUNT_OF(rivals); i++)
        CHECK_CONTAINS(FIT_TABLE(rivals[i], LINE_MODEL).errors, "the column 'y (error)', not 'Y'");
}

TEST(a_ready_model_is_fitted_by_its_name) {
    fit_run run = FIT_TABLE(decay_table(), "y = exponential", "--start", "b=0,k=1,a=1", "--json");
    CHECK_CLOSE(json_number(run, "0/params/k"), 0.5, 1e-9);
    run = FIT_TABLE("t,v\n0,1\n1,4\n", "x = t; v = polynomial1", "--start", "c0=0,c1=0", "--json");
    CHECK_CLOSE(json_number(run, "0/params/c1"), 3.0, 1e-9);
    CHECK_REFUSED(FIT_TABLE(LINE_TABLE, "y = exponential", "--start", "a=1"), "must give exactly these: a,k,b");
    CHECK_REFUSED(FIT_TABLE("y,polynomial0\n1,2\n", "y = polynomial0", "--start", "c0=1"), "is a column of");
    CHECK_CONTAINS(RUN_FIT("--list-models").output, "exponential (a,k,b)\n    a*exp(-k*x)+b\n");
}

TEST(mistakes_are_shown_where_they_were_typed) {
    const char *const cases[][2] = {
        {"y = a*x+*b",
         "column 9: expected a number, a name or '(', but found '*'\n    y = a*x+*b\n            ^\n"},
        {"u = x; log(y = a*u+b", "the '(' in column 11"},
        {"\"\u00b5\u00b5\" = a*x+b \"\u00b5\"", "column 14: expected an operator, but found \"\u00b5\""},
        {"y = a*\"x+b", "column 7: this quote is never closed"},
        {" = a*x+b", "the observed column is missing"},
        {"a*x+b", "as in 'y = a*x+b'"},
        {"u = x; a*u+b", "as in 'y = a*x+b'"},
        {"y-b = a*x", "the left side may use only columns, but 'b' is a parameter"},
        {"y = a*x", "'b'"},
        {"y = a*x[0]+b", "a column cannot be indexed"},
        {"y = a*x+b*X", "'X' is neither a column"},
        {"y = a*x+b+c",
         "'c' is neither a column of standard input nor a parameter in --start. The columns in line 1 "
         "are: x, y"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(FIT_TABLE(LINE_TABLE, cases[i][0], "--start", "a=1,b=0"), cases[i][1]);
    CHECK_REFUSED(FIT_TABLE("x,y,a\n0,1,2\n1,2,3\n", LINE_MODEL), "'a' is both a column");
}
