/* Turns a block of the manual into a source file whose messages name the page and its lines.
 *
 * A block that is not complete is a fragment. Its statements go into a function, where they see the
 * declarations of tests/docs/surroundings/PAGE.h, or PAGE.f90 in Fortran. */
#ifndef TESTS_DOCS_SOURCE_H
#define TESTS_DOCS_SOURCE_H

#include "docs/page.h"

typedef enum { FRAGMENT, MODULE, PROGRAM } source_kind;

typedef struct {
    source_kind kind;
    const char *extension, *text;
} source;

source c_source(const char *path, const block *code);
source fortran_source(const char *path, const block *code);

#endif
