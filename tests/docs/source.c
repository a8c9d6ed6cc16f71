#include "docs/source.h"

#include <unistd.h>

/* From the first column: a directive, a function, or a type. */
#define C_FILE_SCOPE \
    "^(#.*|(static|typedef|struct|[a-z_0-9]+[ *]+[a-z_0-9]+\\()" /* begins so, */ \
    "(.*[};]|.*(\n|\n .*)*\n}.*))$"                              /* and ends on that line or at a brace */

/* Fortran needs the preprocessor for this, which the extension F90 asks for. */
static const char *marked(const char *path, const block *code, const char *from, const char *to) {
    return test_format("#line %d \"%s\"\n%.*s\n", code->line + line_at(code->text, from) - 1, path,
                       (int)(to - from), from);
}

static const char *marked_to_end(const char *path, const block *code, const char *from) {
    return marked(path, code, from, strchr(from, '\0'));
}

static const char *surroundings(const char *path) {
    const char *name = basename(path);
    const char *file = test_format("tests/docs/surroundings/%.*s.h", (int)strcspn(name, "."), name);
    return access(file, R_OK) == 0 ? test_format("#line 1 \"%s\"\n%s", file, read_text(file)) : "";
}

static const char *after_last_match(const char *expression, const char *text) {
    while (next_match(expression, &text))
        continue;
    return text;
}

source c_source(const char *path, const block *code) {
    if (has_match("^(int main)\\(", code->text))
        return (source){true, "c", "", marked_to_end(path, code, code->text)};
    const char *statements = after_last_match(C_FILE_SCOPE, code->text);
    return (source){false, "c", "",
                    test_format("%s%s%svoid fragment(void) {\n%s}\n", surroundings("common"),
                                surroundings(path), marked(path, code, code->text, statements),
                                marked_to_end(path, code, statements))};
}

source fortran_source(const char *path, const block *code) {
    return (source){true, "F90", test_format("-J'%s'", scratch_folder()),
                    marked_to_end(path, code, code->text)};
}
