/* What the program tells its user on standard error. */
#ifndef TOOLS_MESSAGE_H
#define TOOLS_MESSAGE_H

#include <glib.h>
#include <stdbool.h>

void tell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Tells, and is false: a function that refuses its input ends with `return REFUSE(...)`. */
#define REFUSE(...) (tell(__VA_ARGS__), false)

/* Leaves the calling function with false if a step that has already explained itself fails. */
#define TRY(step) \
    do { \
        if (!(step)) \
            return false; \
    } while (0)

/* The user's text on one line: shortened if long, with control and invisible characters spelled out.
 * The result lasts as long as the program. */
const char *shown(const char *text);

static inline const char *plural(gint64 count) { return count == 1 ? "" : "s"; }

#endif
