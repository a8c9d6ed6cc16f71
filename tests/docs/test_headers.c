#include "docs/files.h"

#define PREFIX "optgpu_"

/* The rest of the line above, then a declaration from the first column up to its arguments. */
#define DECLARATION "(.*\n[a-z][a-z0-9_ ]*[ *\n]" PREFIX "[a-z0-9_]+)\\("

static bool is_single_precision_form(const char *name, const char *of) {
    const size_t letter = strlen(PREFIX);
    return name[letter] == 's' && of[letter] == 'd' && strcmp(name + letter + 1, of + letter + 1) == 0;
}

/* Only an s form may share a comment, with the d form before it. */
TEST(every_public_function_has_a_comment) {
    for (char **header = files_matching("include/optgpu/*.h"); *header; header++) {
        const char *text = read_text(*header), *cursor = text, *previous = PREFIX;
        for (const char *found; (found = next_match(DECLARATION, &cursor));) {
            const char *name = found;
            for (const char *later; (later = strstr(name + 1, PREFIX));)
                name = later;
            CHECK_THAT(strstr(found, "*/\n") || is_single_precision_form(name, previous),
                       "%s:%d: %s has no comment", *header, line_at(text, cursor), name);
            previous = name;
        }
    }
}
