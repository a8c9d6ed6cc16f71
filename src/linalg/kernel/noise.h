/* Seeded noise that is the same in a kernel and on the host. */
#ifndef OPTGPU_LINALG_KERNEL_NOISE_H
#define OPTGPU_LINALG_KERNEL_NOISE_H

#ifndef INLINE
#define INLINE static inline
#endif

/* Evenly spread over -1..1. */
INLINE float noise_at(int64_t seed, int64_t row) {
    unsigned bits = (unsigned)seed * 0x9e3779b9U;
    for (int round = 0; round < 3; round++) {
        bits = (bits + (unsigned)row) * 0x2c1b3c6dU;
        bits ^= bits >> 15;
    }
    return (float)(int)bits * 0x1p-31F;
}

#endif
