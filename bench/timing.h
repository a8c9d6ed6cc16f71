/* The median wall-clock time of a piece of work, after a warm-up. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <omp.h>
#include <stdlib.h>

enum { MOST_REPEATS = 201 };

typedef void (*action)(void *work);

static inline int compare_seconds(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* `reset` is not timed. Both must have finished their device work when they return. */
static inline double seconds_once(action reset, action run, void *work) {
    reset(work);
    const double begin = omp_get_wtime();
    run(work);
    return omp_get_wtime() - begin;
}

/* Repeats at least five times, and short work until half a second has passed. */
static inline double median_seconds(action reset, action run, void *work) {
    double seconds[MOST_REPEATS], total = 0;
    seconds_once(reset, run, work);
    int count = 0;
    while (count < 5 || (total < 0.5 && count < MOST_REPEATS)) {
        seconds[count] = seconds_once(reset, run, work);
        total += seconds[count++];
    }
    qsort(seconds, (size_t)count, sizeof *seconds, compare_seconds);
    return seconds[count / 2];
}

#endif
