/* Numbers as tables spell them. */
#ifndef TOOLS_NUMBERS_H
#define TOOLS_NUMBERS_H

#include <stdbool.h>

typedef enum {
    CELL_TEXT,
    CELL_MISSING, /* empty, NaN, NA or the like */
    CELL_NUMBER,
    CELL_GROUPED /* a number only if some of its marks separate thousands */
} cell_kind;

typedef struct {
    cell_kind kind;
    double value;         /* NaN unless it is a number */
    char mark;            /* the decimal mark that it shows, or 0 */
    bool may_be_grouping; /* as in 1,234 or 1.234, but not in 0,123 or 1,23 */
} cell_number;

/* With `decimal` '.' or ',', the other mark and spaces may separate thousands. With 0, either is the decimal
 * mark and nothing separates thousands. */
cell_number read_number(const char *cell, char decimal);

/* Under any convention. */
bool looks_like_number(const char *cell);

bool begins_with_spreadsheet_error(const char *text);

#endif
