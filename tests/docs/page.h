/* The manual's Markdown, split into prose and fenced blocks. */
#ifndef TESTS_DOCS_PAGE_H
#define TESTS_DOCS_PAGE_H

#include "docs/files.h"

#define ALL_PAGES "{README.md,docs/*.md}"

typedef struct block {
    const char *language, *text;
    int line;           /* of the text's beginning */
    bool opens_section; /* no other block lies between it and the heading above */
    struct block *next;
} block;

typedef struct {
    const char *path;
    const char *prose; /* the blocks' lines are empty here, so that lines keep their numbers */
    block *blocks;
} page;

page read_page(const char *path);

#endif
