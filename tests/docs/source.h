/* Turns a block of the manual into a source file whose messages name the page and its lines.
 *
 * C without a main is a fragment. Its statements go into a function, where they see the declarations of
 * tests/docs/surroundings/PAGE.h. Fortran must be a whole program. */
#ifndef TESTS_DOCS_SOURCE_H
#define TESTS_DOCS_SOURCE_H

#include "docs/page.h"

typedef struct {
    bool is_program;
    const char *extension, *flags, *text;
} source;

source c_source(const char *path, const block *code);
source fortran_source(const char *path, const block *code);

#endif
