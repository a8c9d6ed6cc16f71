#include "support/fit_program.h"

#include <sys/stat.h>

/* Puts a script in gnuplot's place, and returns the variable that leads to it. */
static const char *replace_gnuplot(const char *commands) {
    write_scratch_file("gnuplot", test_format("#!/bin/sh\n%s\n", commands));
    REQUIRE(chmod(test_format("%s/gnuplot", scratch_folder()), 0700) == 0);
    return test_format("PATH=%s:%s", scratch_folder(), getenv("PATH"));
}

static const char *picture_of(fit_run run, const char *name) {
    if (strstr(run.errors, "--plot needs gnuplot"))
        skip_test("it needs gnuplot");
    CHECK_STATUS(run, 0);
    const char *picture = read_scratch_file(name);
    REQUIRE(picture);
    return picture;
}

TEST(the_ending_chooses_the_pictures_format) {
    const char *const formats[][2] = {{"fit.png", "\x89PNG"}, {"fit.PDF", "%PDF"}, {"fit.svg", "<?xm"}};
    for (int i = 0; i < COUNT_OF(formats); i++) {
        const char *picture =
            picture_of(FIT_TABLE(LINE_TABLE, LINE_MODEL, "--plot", formats[i][0]), formats[i][0]);
        CHECK(strncmp(picture, formats[i][1], 4) == 0);
    }
    CHECK_REFUSED(FIT_TABLE(LINE_TABLE, LINE_MODEL, "--plot", "fit.doc"), "ends in .png, .svg or .pdf");
}

TEST(gnuplot_is_given_the_data_the_curve_and_the_residuals) {
    const fit_command command = {ARGUMENTS("-", "y = a*x", "--start=a=1", "--sigma=s", "--plot=script.svg"),
                                 "x,y,s\n1,4,0.5\n2,3,0.5\n", .variable = replace_gnuplot("cat")};
    const char *script = picture_of(run_fit_program(command), "script.svg");
    const char *const blocks[] = {"$points0 << END\n", "$curve0 << END\n"};
    const double wanted[][10] = {{1, 4, 0.5, 2, 4, 2, 3, 0.5, 4, -2}, {1, 2}};
    for (int block = 0; block < 2; block++) {
        char *at = strstr(script, blocks[block]);
        REQUIRE(at);
        at += strlen(blocks[block]);
        for (int i = 0; i < (block == 0 ? 10 : 2); i++)
            CHECK_NEAR(strtod(at, &at), wanted[block][i], 1e-9);
    }
}

TEST(names_stay_plain_text_in_the_picture) {
    const char *table = "g;`echo x`_1^2;it's @y \\n\n\"\"\"a_b\"\" <&>\";0;1\n\"\"\"a_b\"\" <&>\";1;3\n";
    const fit_run run = FIT_TABLE(table, "\"it's @y \\n\" = a*\"`echo x`_1^2\"+b", "--start", "a=1,b=0",
                                  "--group", "g", "--plot", "|the 'fit'.svg");
    const char *picture = picture_of(run, "|the 'fit'.svg");
    CHECK_CONTAINS(picture, ">`echo x`_1^2<");
    CHECK_CONTAINS(picture, ">it's @y \\n<");
    CHECK_CONTAINS(picture, ">\"a_b\" &lt;&amp;>");
}

TEST(models_of_no_variable_or_of_several_are_drawn) {
    const char *table = "u,v,y\n0,1,1\n1,0,2\n1,1,3.5\n";
    CHECK_CONTAINS(picture_of(FIT_TABLE(table, "y = a", "--start=a=1", "--plot=none.svg"), "none.svg"),
                   ">data row<");
    CHECK_CONTAINS(picture_of(FIT_TABLE(table, "y = a*v+u", "--start=a=1", "--plot=two.svg"), "two.svg"),
                   ">v<");
}

TEST(a_plot_never_replaces_the_data) {
    write_scratch_file("table.svg", LINE_TABLE);
    CHECK_REFUSED(RUN_FIT("table.svg", LINE_MODEL, "--plot", "./table.svg"), "would overwrite the data");
    CHECK_CONTAINS(read_scratch_file("table.svg"), LINE_TABLE);
}

TEST(a_failed_plot_loses_neither_the_result_nor_an_earlier_picture) {
    write_scratch_file("earlier.png", "earlier");
    const char *const cases[][3] = {
        {test_format("PATH=%s/nowhere", scratch_folder()), "earlier.png", "--plot needs gnuplot"},
        {replace_gnuplot("echo half; echo no ink >&2; exit 1"), "earlier.png", "gnuplot failed: no ink"},
        {NULL, "nowhere/fit.svg", "nowhere/fit.svg was not written"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const fit_run run = run_fit_program((fit_command){
            ARGUMENTS("-", LINE_MODEL, "--json", "--plot", cases[i][1]), LINE_TABLE, .variable = cases[i][0]});
        CHECK_STATUS(run, 2);
        CHECK_CONTAINS(run.errors, cases[i][2]);
        CHECK_CLOSE(json_number(run, "0/params/a"), 1.9, 1e-9);
        CHECK_CONTAINS(read_scratch_file("earlier.png"), "earlier");
    }
}
