/* Which column of a header a name stands for. */
#ifndef TOOLS_COLUMNS_H
#define TOOLS_COLUMNS_H

#include <glib.h>
#include <stdbool.h>

/* From the loosest to the closest. */
typedef enum { MATCH_NONE, MATCH_OTHER_CASE, MATCH_WITHOUT_UNIT, MATCH_EXACT } match_quality;

typedef struct {
    match_quality quality;
    int column; /* the first that matches so closely */
    int rival;  /* another one, or -1 */
    int looser; /* one that matches less closely, or -1 */
} column_match;

/* One for each name. The caller frees the list. */
column_match *match_columns(const GPtrArray *headings, const GPtrArray *names);

/* Such as `x, y, "time (s)"`: each as a formula would spell it. The caller frees the text. */
char *list_columns(const GPtrArray *headings);

/* Whether a formula can use the text as a name without quotes. */
bool is_plain_name(const char *text);

#endif
