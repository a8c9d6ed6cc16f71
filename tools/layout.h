/* Finds a table's separator, its header and the start of its data. */
#ifndef TOOLS_LAYOUT_H
#define TOOLS_LAYOUT_H

#include "records.h"

typedef struct {
    char separator;
    GPtrArray *headings; /* NULL if there is no header */
    int64_t header_line; /* 0 if the user gave the headings */
    text_position data;
    bool skips_numbers; /* in what is taken for a title above the data */
} table_layout;

/* The header is the line that holds most of the `wanted` names. */
table_layout find_header(const char *text, const GPtrArray *wanted);

/* For columns that the user has named: the data begin at the first line that looks like data. `numeric`
 * names the columns that must hold numbers. */
table_layout find_data(const char *text, char *const *headings, const GPtrArray *numeric);

#endif
