#include "docs/page.h"

#include <ctype.h>
#include <libgen.h>
#include <unistd.h>

/* As GitHub names a heading's anchor, if its letters are ASCII. */
static const char *anchor_of(char *heading) {
    char *end = heading;
    for (const char *c = heading; *c; c++)
        if (isalnum((unsigned char)*c) || strchr(" -_", *c))
            *end++ = (char)(*c == ' ' ? '-' : tolower(*c));
    *end = '\0';
    return heading;
}

static bool has_anchor(const char *path, const char *anchor) {
    const char *cursor = read_page(path).prose;
    for (char *heading; (heading = next_match("^#+ (.*)", &cursor));)
        if (strcmp(anchor_of(heading), anchor) == 0)
            return true;
    return false;
}

static bool resolves(const char *from, const char *link) {
    char *anchor = test_format("%s", link);
    const char *file = strsep(&anchor, "#");
    const char *path = *file ? test_format("%s/%s", dirname(test_format("%s", from)), file) : from;
    return access(path, R_OK) == 0 && (!anchor || has_anchor(path, anchor));
}

TEST(every_link_within_the_manual_resolves) {
    for (char **path = files_matching(ALL_PAGES); *path; path++) {
        const char *prose = read_page(*path).prose, *cursor = prose;
        for (const char *link; (link = next_match("]\\(([^)]+)\\)", &cursor));)
            CHECK_THAT(strstr(link, "://") || resolves(*path, link), "%s:%d: %s leads nowhere", *path,
                       line_at(prose, cursor), link);
    }
}

static bool exists_with(const char *path, const char *extension) {
    return access(test_format("%s%s", path, extension), R_OK) == 0;
}

/* A path without an extension may be that of a program in the build folder. */
TEST(every_example_that_the_manual_names_exists) {
    for (char **path = files_matching(ALL_PAGES); *path; path++) {
        const char *text = read_text(*path), *cursor = text;
        for (const char *name; (name = next_match("(examples/[a-z0-9_/]+(\\.[a-zF0-9]+)?)", &cursor));)
            CHECK_THAT(exists_with(name, "") || exists_with(name, ".c") || exists_with(name, ".f90"),
                       "%s:%d: there is no %s", *path, line_at(text, cursor), name);
    }
}
