/* The columns of a file that a fit uses. */
#ifndef TOOLS_TABLE_H
#define TOOLS_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *path;       /* "-" is standard input */
    char **headings;        /* in place of the file's own, or NULL */
    char decimal;           /* '.', ',' or 0 to tell from the numbers */
    const GPtrArray *names; /* of the numeric columns to read */
    const char *group;      /* the name of a text column to read, or NULL */
} table_request;

typedef struct {
    const char *name;    /* as requested */
    const char *heading; /* as in the file */
    int position;
    GArray *values; /* a double for each row; NaN where it is missing */
} table_column;

enum { NO_GROUP = -1 };

typedef struct {
    const char *source; /* the file's name in messages */
    GPtrArray *headings;
    int column_count;
    table_column *columns;
    GHashTable *columns_by_name;
    table_column group;     /* its values are ints: an index of group_names, or NO_GROUP for an empty cell */
    GPtrArray *group_names; /* in order of first appearance; NULL without a group column */
    GArray *lines;          /* an int64_t for each row */
} table;

bool table_read(table *t, const table_request *request);
void table_clear(table *t);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table, table_clear)

/* `name` is one of those requested. */
const table_column *table_column_named(const table *t, const char *name);

/* "FILE, line L: SUBJECT FAULT in data row R", for a row counted from 0. The caller frees the text. */
char *table_describe_fault(const table *t, int64_t row, const char *subject, const char *fault);

static inline int64_t table_row_count(const table *t) { return t->lines->len; }

static inline double column_value(const table_column *column, int64_t row) {
    return g_array_index(column->values, double, row);
}

#endif
