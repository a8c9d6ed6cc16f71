#include "docs/files.h"

#include <glob.h>
#include <regex.h>
#include <sys/stat.h>
#include <unistd.h>

char **files_matching(const char *pattern) {
    if (access("include/optgpu.h", R_OK) != 0)
        skip_test("it runs in the root of the source tree");
    glob_t found;
    if (!CHECK_THAT(glob(pattern, GLOB_BRACE, NULL, &found) == 0, "nothing matches %s", pattern))
        abandon_test();
    char **paths = TEST_ARRAY(char *, found.gl_pathc + 1);
    for (size_t i = 0; i < found.gl_pathc; i++)
        paths[i] = test_format("%s", found.gl_pathv[i]);
    globfree(&found);
    return paths;
}

char *read_text(const char *path) {
    struct stat status;
    if (!CHECK_THAT(stat(path, &status) == 0, "there is no %s", path))
        abandon_test();
    char *text = test_memory(status.st_size + 1);
    FILE *file = fopen(path, "r");
    REQUIRE(file);
    const size_t length = fread(text, 1, (size_t)status.st_size, file);
    fclose(file);
    REQUIRE(length == (size_t)status.st_size);
    return text;
}

int line_at(const char *text, const char *position) {
    int line = 1;
    for (; text < position; text++)
        line += *text == '\n';
    return line;
}

char *next_match(const char *expression, const char **cursor) {
    regex_t compiled;
    regmatch_t groups[2];
    REQUIRE(regcomp(&compiled, expression, REG_EXTENDED | REG_NEWLINE) == 0);
    const bool found = regexec(&compiled, *cursor, 2, groups, 0) == 0;
    regfree(&compiled);
    if (!found)
        return NULL;
    char *group = test_format("%.*s", groups[1].rm_eo - groups[1].rm_so, *cursor + groups[1].rm_so);
    *cursor += groups[0].rm_eo;
    return group;
}

bool has_match(const char *expression, const char *text) { return next_match(expression, &text) != NULL; }
