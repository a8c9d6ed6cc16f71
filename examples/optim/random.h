/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef RANDOM_H
#define RANDOM_H

#include <math.h>
#include <stdint.h>

static inline uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

static inline double random_between(uint64_t *state, double low, double high) {
    return low + (high - low) * (double)(random_bits(state) >> 11) * 0x1p-53;
}

static inline double random_normal(uint64_t *state) {
    const double radius = sqrt(-2 * log(1 - random_between(state, 0, 1)));
    return radius * cos(random_between(state, 0, 8 * atan(1)));
}

/* By inversion, for a mean below 700. */
static inline double random_count(uint64_t *state, double mean) {
    double chance = exp(-mean), rest = random_between(state, 0, 1) - chance;
    int count = 0;
    while (rest > 0 && chance > 0) {
        chance *= mean / ++count;
        rest -= chance;
    }
    return count;
}

#endif
