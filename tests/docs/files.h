/* Text files, with paths from the root of the source tree. All results last until the test ends. */
#ifndef TESTS_DOCS_FILES_H
#define TESTS_DOCS_FILES_H

#include "support/harness.h"

/* The paths that match a shell pattern, which may have braces, and then NULL. There must be some. Outside the
 * source tree this ends the test as skipped. */
char **files_matching(const char *pattern);

char *read_text(const char *path);

/* The number of the line that `position` is in, from 1. */
int line_at(const char *text, const char *position);

/* The next match of an extended regular expression from *cursor on, which moves past it; NULL if there is none.
 * It gives the first group. ^ and $ match at every line, and [^x] never matches a line's end. */
char *next_match(const char *expression, const char **cursor);
bool has_match(const char *expression, const char *text);

#endif
