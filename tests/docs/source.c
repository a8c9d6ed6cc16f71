#include "docs/source.h"

#include <unistd.h>

/* From the first column: a directive, a function, or a type. */
#define C_FILE_SCOPE \
    "^(#.*|(static|typedef|struct|[a-z_0-9]+[ *]+[a-z_0-9]+\\()" /* begins so, */ \
    "(.*[};]|.*(\n|\n .*)*\n}.*))$"                              /* and ends on that line or at a brace */
#define FORTRAN_USE "^( *use[ ,].*)$"

/* Fortran needs the preprocessor for this, which the extension F90 asks for. */
static const char *marked(const char *path, const block *code, const char *from, const char *to) {
    return test_format("#line %d \"%s\"\n%.*s\n", code->line + line_at(code->text, from) - 1, path,
                       (int)(to - from), from);
}

static source complete(source_kind kind, const char *extension, const char *path, const block *code) {
    return (source){kind, extension, marked(path, code, code->text, strchr(code->text, '\0'))};
}

static const char *surroundings(const char *path, const char *extension) {
    const char *name = basename(path);
    const char *file = test_format("tests/docs/surroundings/%.*s.%s", (int)strcspn(name, "."), name, extension);
    return access(file, R_OK) == 0 ? test_format("#line 1 \"%s\"\n%s", file, read_text(file)) : "";
}

static const char *after_last_match(const char *expression, const char *text) {
    while (next_match(expression, &text))
        continue;
    return text;
}

source c_source(const char *path, const block *code) {
    if (has_match("^(int main)\\(", code->text))
        return complete(PROGRAM, "c", path, code);
    const char *statements = after_last_match(C_FILE_SCOPE, code->text);
    return (source){FRAGMENT, "c",
                    test_format("%s%s%svoid fragment(void) {\n%s}\n", surroundings("common", "h"),
                                surroundings(path, "h"), marked(path, code, code->text, statements),
                                marked(path, code, statements, strchr(statements, '\0')))};
}

source fortran_source(const char *path, const block *code) {
    if (has_match("^ *(program) ", code->text))
        return complete(PROGRAM, "F90", path, code);
    if (has_match("^ *(end module)", code->text))
        return complete(MODULE, "F90", path, code);
    const char *statements = after_last_match(FORTRAN_USE, code->text);
    return (source){FRAGMENT, "F90",
                    test_format("subroutine fragment\n%s%s%send\n", marked(path, code, code->text, statements),
                                surroundings(path, "f90"),
                                marked(path, code, statements, strchr(statements, '\0')))};
}
