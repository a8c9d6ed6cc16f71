/* A line on the terminal that shows how a long run is getting on. */
#ifndef TOOLS_PROGRESS_H
#define TOOLS_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool on_terminal, visible;
    int64_t next_update; /* in microseconds of the monotonic clock */
} progress_line;

/* Nothing is shown in the first half second from now. */
progress_line progress_begin(void);

/* An optgpu_progress_fn for a progress_line. */
int progress_update(void *line, int64_t fits_done, int64_t fits, int64_t iterations, double cost);

void progress_erase(progress_line *line);

#endif
