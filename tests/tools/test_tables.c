#include "random.h"
#include "support/fit_program.h"

static void check_is_the_line(fit_run run, const char *table) {
    CHECK_THAT(run.status == 0 && fabs(json_number(run, "0/params/a") - 1.9) < 1e-9 &&
                   fabs(json_number(run, "0/params/b") - 1.15) < 1e-9 && json_number(run, "0/points") == 4,
               "misread:\n%s\n%s%s", table, run.errors, run.output);
}

TEST(tables_as_people_save_them_give_the_clean_result) {
    const char *const tables[] = {"# x y\n0 1\n1 3.4\n2 4.7\n3 6.9 # the last one\n",
                                  "y against x\nx y z\n0 1 5\n1 3.4 5\n2 4.7 5\n3 6.9 5\n",
                                  "Points,4\nx,in metres\n\"Best\" run\nx,y\n0,1\n1,3.4\n,\n2,4.7\n3,6.9\n,,\n",
                                  "x (s)   y [V]\n0\t1\n  1  \t3.4\n2 4.7\n3 6.9",
                                  "x\t\ty\n0\t\t1\n1.00000000\t3.4\n2\t\t4.7\n3\t\t6.9\n",
                                  "X,Y\n1/s,mV\n0,1\n1,3.4\n2,4.7\n3,6.9\n",
                                  "x,y\n-,-\n0,1\n1,3.4\n2,4.7\n3,6.9\n",
                                  "x,y,note\n0,1,5\" disk\n1,3.4,\"two\nlines\"\n2,4.7\n3,6.9,cold, wet\n",
                                  "x,y\n0,1\n1,\"3,4\"\n#1,9\n2,\"4,7\"\n3,\"6,9\"\n",
                                  "x y T note\n0 1 20 ok\n1 3.4 21 lamp flickered\n2 4.7 20 ok\n3 6.9 20 ok\n",
                                  "#,x,y\n1,\u22120,+1.\n2,1,.34D1\n3,2,470e-2\n4,3,6.9\n",
                                  ",x,y,n,n\n7,0,1,\"1,234\",\n8,1,3.4,1.5.2,\n9,2,4.7,NA,\n10,3,6.9,,\n"};
    for (int i = 0; i < COUNT_OF(tables); i++)
        check_is_the_line(FIT_TABLE(tables[i], LINE_MODEL, "--json"), tables[i]);
}

TEST(doubtful_tables_are_refused_with_their_line_and_cause) {
    const char *const cases[][2] = {
        {"", "standard input is empty"},
        {"x,y\n", "has no data rows"},
        {"0,1\n1,3\n2,5\n", "as in --columns x,y"},
        {"Run 7\nt,y\n0,1\n1,3\n", "The columns in line 2 are: t, y"},
        {"x,y,y\n0,1,1\n1,3,3\n", "'y' could be column 2 ('y') or column 3 ('y')"},
        {"x,y\n0,1\n1,3,4\n2,5\n", "line 3: data row 2 has 3 cells, but there are 2 columns"},
        {"x z y\n0 1 1\n1 3\n2 1 5\n", "line 3: data row 2 has 2 cells, but there are 3 columns"},
        {"x,y\n0,1\n\n1,ca. 3\n", "line 4: y is not a number in data row 2: 'ca. 3'"},
        {"x,y\n0 s,1 V\n1,3\n2,5\n", "line 2: y is not a number in data row 1"},
        {"x,y\n0,1\n1,0x10\n", "y is not a number in data row 2"},
        {"x,y\n0,1\n1,3\nx,y\n2,5\n3,7\n4,9\n", "line 4: y is not a number"},
        {"x,y\n0,1\n#N/A,3\n2,5\n", "line 3: x is not finite in data row 2"},
        {"x;y\n0;987\n1;1,234\n", "line 3: y is ambiguous in data row 2: '1,234'"},
        {"x;y\n0;987\n1;1.234\n", "line 3: y is ambiguous in data row 2: '1.234'"},
        {"x y strain site\n1 10 21 wt A\n2 20 40 wt A\n", "line 2: data row 1 has 5 cells"},
        {"name x y flag note\nA 0 1 ok -\nrun 2 1 3 ok new\nC 2 5 ok -\n", "line 3: data row 2 has 6 cells"},
        {"x,y,flag,note\n0,1,ok,a\n1,3,4,ok,b\n2,5,ok,c\n", "line 3: data row 2 has 5 cells"},
        {"x y colour\n1 10 21 #ff0000\n2 20 40 #00ff00\n", "line 2: data row 1 has 4 cells"},
        {"x\t\ty\tstd dev\n0\t1\t1\t\n1\t3\t2\t\n", "whose column 2 has no name"},
        {"#\tx\ty\tstd dev\n0\t1\t1\n1\t3\t2\n", "whose column 1 has no name"},
        {"x\t\ty\tstd dev\n0\t\t1\t1\n1.00000000\t3\t2\n", "line 3: data row 2 has fewer cells"},
        {"x;y\n0,5;987\n1;1.234\n", "line 3: y changes between decimal point and comma"},
        {"x,y\n0,1\n1,\"1,234.5\"\n", "line 3: y seems to have thousands separators"},
        {"x,y,n\n0,1,\"a\n1,3,b\n2,5,\"c\"\n3,7,d\n", "line 2: a quoted cell does not end"},
        {"id,x,y\nA,0,1\n#2,1,3\nC,2,5\n", "line 3: the '#' may begin a comment or a label"},
        {"x,y\r\n0,1\r\n1,3 \xb5m\r\n", "line 3: this line is not UTF-8 text"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(FIT_TABLE(cases[i][0], LINE_MODEL), cases[i][1]);
    CHECK_REFUSED(FIT_TABLE("x y g note\n0 1 New York a\n1 3 New Delhi b\n", LINE_MODEL, "--group", "g"),
                  "has 5 cells");
    CHECK_REFUSED(RUN_FIT("nowhere.csv", LINE_MODEL), "cannot open nowhere.csv");
    CHECK_REFUSED(RUN_FIT(".", LINE_MODEL), "cannot read .");
}

TEST(the_decimal_option_settles_what_a_mark_means) {
    const char *table = "x;y\n0;0\n1;1,234\n";
    CHECK_CLOSE(json_number(FIT_TABLE(table, LINE_MODEL, "--json", "--decimal=comma"), "0/params/a"), 1.234,
                1e-9);
    CHECK_CLOSE(json_number(FIT_TABLE(table, LINE_MODEL, "--json", "--decimal=point"), "0/params/a"), 1234.0,
                1e-9);
    const fit_run run = FIT_TABLE("x;y\n0;1.000,5\n1;2\u00a0000,75\n", LINE_MODEL, "--json", "--decimal=comma");
    CHECK_CLOSE(json_number(run, "0/params/a"), 1000.25, 1e-9);
    CHECK_CONTAINS(FIT_TABLE("x;y\n0;1.250\n1;2.125\n", LINE_MODEL).errors,
                   "'1.250' is taken as a decimal point");
    CHECK_CONTAINS(FIT_TABLE("x\ty\n0\t987\n1\t1.234\n", LINE_MODEL).errors,
                   "'1.234' is taken as a decimal point");
    CHECK_REFUSED(FIT_TABLE(LINE_TABLE, LINE_MODEL, "--decimal=comma"),
                  "'3.4'; it does not agree with --decimal");
}

TEST(the_columns_option_names_or_renames_columns) {
    const char *const tables[] = {"0 1\n1 3.4\n2 4.7\n3 6.9\n", "0;1\n1;3,4\n2;4,7\n3;6,9\n",
                                  "Title\nv,v\n0,1\n1,3.4\n2,4.7\n3,6.9\n"};
    for (int i = 0; i < COUNT_OF(tables); i++)
        check_is_the_line(FIT_TABLE(tables[i], LINE_MODEL, "--json", "--columns", "x,y"), tables[i]);
    const char *const noted[] = {"Run 7\nID,Time,Signal,Notes\nA,0,1,\nB,1,3.4,bubble\nC,2,4.7,\nD,3,6.9,\n",
                                 "Run 7\nA 0 1 ok # the first\nB 1 3.4 ok\nC 2 4.7 ok\nD 3 6.9 ok\n"};
    for (int i = 0; i < COUNT_OF(noted); i++)
        check_is_the_line(FIT_TABLE(noted[i], LINE_MODEL, "--json", "--columns", "id,x,y,note"), noted[i]);
    const char *titled = "Range,0,100\nA,0,1,0\nB,1,3.4,0\nC,2,4.7,0\nD,3,6.9,0\n";
    const fit_run run = FIT_TABLE(titled, LINE_MODEL, "--json", "--columns", "id,x,y,z");
    check_is_the_line(run, titled);
    CHECK_CONTAINS(run.errors, "the data are taken to begin in line 2");
    CHECK_REFUSED(FIT_TABLE("0,1,2\n1,3\n2,5\n", LINE_MODEL, "--columns", "x,y"),
                  "line 1: data row 1 has 3 cells");
}

TEST(missing_values_are_refused_unless_they_may_be_skipped) {
    const char *table = "Title\nx,y\n0,1\n7,\n1,3.4\nNA,2\n2,4.7\n8,#DIV/0!\nnan,nan\n3,6.9\n";
    CHECK_REFUSED(FIT_TABLE(table, LINE_MODEL), "line 4: y is not finite in data row 2; --skip-missing");
    check_is_the_line(FIT_TABLE(table, LINE_MODEL, "--json", "--skip-missing"), table);
    CHECK_CONTAINS(FIT_TABLE(table, LINE_MODEL, "--skip-missing").output,
                   "4 rows with missing values left out");
    CHECK_REFUSED(FIT_TABLE(LINE_TABLE "4,\n5,inf\n", LINE_MODEL, "--skip-missing"),
                  "y is not finite in data row 6");
}

typedef struct {
    const char *separator, *line_end, *quote;
    bool decimal_comma;
} dialect;

static int random_below(uint64_t *seed, int limit) { return (int)(random_bits(seed) % (uint64_t)limit); }

#define ONE_OF(seed, ...) \
    ((const char *[]){__VA_ARGS__})[random_below(seed, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static const char *spell_row(const dialect *style, const char *const cells[3], int rotation) {
    const char *row = "";
    for (int i = 0; i < 3; i++) {
        char *cell = test_format("%s", cells[(i + rotation) % 3]), *point = strchr(cell, '.');
        if (point && style->decimal_comma)
            *point = ',';
        const char *quote = strpbrk(cell, style->separator) || strchr(cell, '\n') ? "\"" : style->quote;
        row = test_format("%s%s%s%s%s", row, i ? style->separator : "", quote, cell, quote);
    }
    return test_format("%s%s", row, style->line_end);
}

TEST(random_tables_in_random_dialects_give_the_clean_result_to_the_bit) {
    uint64_t seed = 20;
    for (int trial = 0; trial < 30; trial++) {
        dialect style = {.separator = ONE_OF(&seed, ",", ", ", ";", "; ", "\t", " ", "   ")};
        style.line_end = ONE_OF(&seed, "\n", "\r\n", "\r");
        style.quote = ONE_OF(&seed, "", "", "\"");
        style.decimal_comma = random_below(&seed, 2);
        const int rotation = random_below(&seed, 3), rows = 3 + random_below(&seed, 10);
        const char *clean = "x,y\n", *saved = ONE_OF(&seed, "", "\ufeff");
        const char *title = ONE_OF(&seed, "", "Decay, run 12", "# y against x", "Date;2024-05-06", "sep=;");
        saved = test_format("%s%s%s%s", saved, title, *title ? style.line_end : "",
                            spell_row(&style, (const char *[]){"x", "y", "the note"}, rotation));
        for (int row = 0; row < rows; row++) {
            const char *x = test_format("%.2f", random_between(&seed, -2000, 2000));
            const char *y = test_format("%.9g", random_normal(&seed) * 1e-4);
            const char *note = ONE_OF(&seed, "ok", "a, b; c", "7", "x", "\u00b5m", "two\nlines");
            const char *gap = ONE_OF(&seed, "", "", "", " ", "# 1,2;3");
            clean = test_format("%s%s,%s\n", clean, x, y);
            saved = test_format("%s%s%s%s", saved, gap, *gap ? style.line_end : "",
                                spell_row(&style, (const char *[]){x, y, note}, rotation));
        }
        const fit_run wanted = FIT_TABLE(clean, LINE_MODEL, "--json"),
                      got = FIT_TABLE(saved, LINE_MODEL, "--json");
        CHECK_EQUAL(json_number(wanted, "0/points"), rows);
        CHECK_THAT(strcmp(got.output, wanted.output) == 0, "trial %d: %s\n%s", trial, got.errors, saved);
    }
}
