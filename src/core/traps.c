#include "core/traps.h"

/* OpenMP keeps its threads from one region to the next, and new ones inherit the caller's traps. */
static void set_traps(int traps, int threads) {
#pragma omp parallel num_threads(threads)
    {
        feclearexcept(traps);
        fedisableexcept(FE_ALL_EXCEPT & ~traps);
        feenableexcept(traps);
    }
}

held_traps optgpu_hold_traps(int threads) {
    held_traps held = {.traps = fegetexcept(), .threads = threads};
    feholdexcept(&held.environment);
    if (held.traps > 0 && threads > 1)
        set_traps(0, threads);
    return held;
}

void optgpu_restore_traps(const held_traps *held) {
    if (held->traps > 0 && held->threads > 1)
        set_traps(held->traps, held->threads);
    fesetenv(&held->environment);
}
