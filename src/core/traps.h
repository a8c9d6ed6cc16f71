/* The library meets infinities and NaNs on purpose, and a program built with -ffpe-trap ends at the first. */
#ifndef OPTGPU_CORE_TRAPS_H
#define OPTGPU_CORE_TRAPS_H

#include <fenv.h>
#include <omp.h>

typedef struct {
    fenv_t environment;
    int traps, threads;
} held_traps;

held_traps optgpu_hold_traps(int threads);
void optgpu_restore_traps(const held_traps *held);

/* Until the block ends nothing traps, on this thread or on that many of OpenMP's. Then the caller gets its
 * traps and its exception flags back. */
#define WITHOUT_TRAPS(threads) \
    __attribute__((cleanup(optgpu_restore_traps), unused)) const held_traps held = optgpu_hold_traps(threads)

#endif
