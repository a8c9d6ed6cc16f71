#include "progress.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { QUIET_MICROSECONDS = 500000, UPDATE_MICROSECONDS = 100000 };

progress_line progress_begin(void) {
    return (progress_line){.on_terminal = isatty(STDERR_FILENO),
                           .next_update = g_get_monotonic_time() + QUIET_MICROSECONDS};
}

int progress_update(void *line, int64_t fits_done, int64_t fits, int64_t iterations, double cost) {
    progress_line *progress = line;
    const int64_t now = g_get_monotonic_time();
    if (now < progress->next_update)
        return 0;
    progress->next_update = now + UPDATE_MICROSECONDS;
    progress->visible = true;
    fputs(ERASE_LINE "Fitting", stderr);
    if (fits > 1)
        fprintf(stderr, ", %" PRId64 " of %" PRId64 " groups done", fits_done, fits);
    if (!isnan(cost))
        fprintf(stderr, ", iteration %" PRId64 ", cost %.6g", iterations, cost);
    return 0;
}

void progress_erase(progress_line *line) {
    if (line->visible)
        fputs(ERASE_LINE, stderr);
    line->visible = false;
}
