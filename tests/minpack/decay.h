/* The residuals of a*exp(-b*t) + c, with the faults that existing codes have. */
#ifndef TESTS_MINPACK_DECAY_H
#define TESTS_MINPACK_DECAY_H

#include "minpack/trial.h"
#include "random.h"

enum { DECAY_POINTS = 20 };

typedef struct {
    double observed[DECAY_POINTS];
    int unused_count;   /* variables after a, b and c that have no effect */
    double blur;        /* an error in the values that changes with every bit of b */
    double slope_fault; /* the share by which b's column is too small */
} decay;

static inline decay make_decay(double a, double b, double c, double noise, uint64_t seed) {
    decay made = {0};
    for (int i = 0; i < DECAY_POINTS; i++)
        made.observed[i] = a * exp(-b * (i + 1)) + c + noise * random_normal(&seed);
    return made;
}

static inline void evaluate_decay(const void *data, const double *x, double *values, double *jacobian) {
    const decay *curve = data;
    uint64_t bits = 0;
    memcpy(&bits, &x[1], sizeof bits);
    for (int i = 0; i < DECAY_POINTS; i++) {
        const double t = i + 1, shape = exp(-x[1] * t);
        values[i] = x[0] * shape + x[2] - curve->observed[i] + curve->blur * random_between(&bits, -1, 1);
        const double row[] = {shape, -t * x[0] * shape * (1 - curve->slope_fault), 1};
        for (int j = 0; jacobian && j < 3 + curve->unused_count; j++)
            jacobian[j * DECAY_POINTS + i] = j < 3 ? row[j] : 0;
    }
}

static inline task decay_task(const decay *curve, const double *start) {
    return (task){evaluate_decay, curve, DECAY_POINTS, 3 + curve->unused_count, start, USUAL_TOL, 0};
}

#endif
