/* Compiles the manual's code, and runs its programs on the CPU. A plain block that comes next in the same
 * section is the program's output. */
#include "docs/source.h"
#include "support/fit_program.h"

#include <unistd.h>

enum { LONGEST_OUTPUT = 1 << 14 };

/* A fragment leaves its results to the reader. */
#define FRAGMENT_FLAGS "-fsyntax-only -Wno-unused -Wno-unused-parameter"

typedef struct {
    const char *compiler, *libraries;
} toolchain;

static _Noreturn void skip_without(const char *what) { skip_test(test_format("it needs %s", what)); }

/* Gives its exit status, and both its output streams. */
static int run_command(const char *command, const char **output) {
    FILE *pipe = popen(test_format("{ %s; } 2>&1 </dev/null", command), "r");
    REQUIRE(pipe);
    char *text = test_memory(LONGEST_OUTPUT + 1);
    text[fread(text, 1, LONGEST_OUTPUT, pipe)] = '\0';
    *output = text;
    return pclose(pipe);
}

/* mk/docs.mk lists those of the build. The tests may since have been copied to a machine without them. */
static toolchain find_toolchain(const char *name) {
    const char *path = test_format("%s/tests/docs/toolchains", build_folder()), *found;
    if (access(path, R_OK) != 0)
        skip_without(path);
    const char *list = read_text(path);
    char *line = next_match(test_format("^%s: (.*)", name), &list);
    if (!line)
        skip_without(test_format("a build with %s", name));
    const char *compiler = strsep(&line, "|"),
               *program = test_format("%.*s", (int)strcspn(compiler, " "), compiler);
    if (run_command(test_format("command -v %s", program), &found) != 0)
        skip_without(program);
    for (const char *cursor = line, *archive; (archive = next_match("([^ ]+\\.a) ", &cursor));)
        if (access(archive, R_OK) != 0)
            skip_without(archive);
    return (toolchain){compiler, line};
}

static const char *toolchain_name(const block *code) {
    return test_format("%s%s", code->language, strstr(code->text, "mpi.h>") ? " and MPI" : "");
}

static void check_output(const char *path, const block *code, const char *program) {
    const char *output;
    const int status =
        run_command(test_format("cd '%s' && OPTGPU_DEVICE=cpu '%s'", scratch_folder(), program), &output);
    CHECK_THAT(status == 0, "%s:%d: the program ended with %d: %s", path, code->line, status, output);
    const block *shown = code->next;
    if (shown && !shown->opens_section && has_match("^(text|)$", shown->language))
        CHECK_THAT(strcmp(output, shown->text) == 0, "%s:%d: the program prints\n%s", path, shown->line,
                   output);
}

static void check_block(const char *path, const block *code, toolchain tools) {
    const source made = strcmp(code->language, "c") == 0 ? c_source(path, code) : fortran_source(path, code);
    const char *name = test_format("%s-%d", basename(path), code->line);
    const char *product = test_format("%s/%s", scratch_folder(), name), *messages;
    write_scratch_file(test_format("%s.%s", name, made.extension), made.text);
    const char *goal = made.is_program ? test_format("%s -o '%s'", tools.libraries, product) : FRAGMENT_FLAGS;
    const int status = run_command(
        test_format("%s %s '%s.%s' %s", tools.compiler, made.flags, product, made.extension, goal), &messages);
    if (!CHECK_THAT(status == 0, "%s:%d: this block does not build:\n%s", path, code->line, messages))
        return;
    if (made.is_program)
        check_output(path, code, product);
}

static void check_blocks_for(const char *name) {
    char **path = files_matching(ALL_PAGES);
    const toolchain tools = find_toolchain(name);
    for (; *path; path++)
        for (const block *code = read_page(*path).blocks; code; code = code->next)
            if (strcmp(toolchain_name(code), name) == 0)
                check_block(*path, code, tools);
}

TEST(the_manuals_c_builds_and_prints_what_it_shows) { check_blocks_for("c"); }

TEST(the_manuals_c_with_mpi_builds) { check_blocks_for("c and MPI"); }

TEST(the_manuals_fortran_builds_and_prints_what_it_shows) { check_blocks_for("fortran"); }

TEST(no_code_in_the_manual_escapes_the_compilers) {
    for (char **path = files_matching(ALL_PAGES); *path; path++) {
        const page read = read_page(*path);
        const char *cursor = read.prose;
        while (next_match("(```|~~~|^    .*optgpu_[a-z0-9_]+\\()", &cursor))
            CHECK_THAT(false, "%s:%d: code belongs between ``` lines that name its language", *path,
                       line_at(read.prose, cursor));
        for (const block *code = read.blocks; code; code = code->next) {
            const bool is_compiled = has_match("^(c|c and MPI|fortran)$", toolchain_name(code));
            const bool is_other = has_match("^(text|sh|cmake|make|)$", code->language) &&
                                  !has_match("(optgpu_[a-z0-9_]+\\()", code->text);
            CHECK_THAT(is_compiled || is_other, "%s:%d: no test compiles code that is marked '%s'", *path,
                       code->line - 1, toolchain_name(code));
        }
    }
}
