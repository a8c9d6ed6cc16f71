/* y = x times the factors, from the type FROM to the type TO, in packs of PACK elements. With MEASURES each
 * group can leave the sums of the squares of its results, at every shift. */
#include "amp/kernel/walk.h"

typedef PACK_OF(STORED(FROM), PACK) source_pack;
typedef PACK_OF(STORED(TO), PACK) target_pack;

INLINE real real_in(int64_t bits) {
    union {
        int64_t bits;
        real value;
    } pun;
    pun.bits = bits;
    return pun.value;
}

INLINE STORED(TO) transformed(const amp_arguments *arguments, STORED(FROM) element, real *sums) {
    const real value =
        (real)WIDEN(FROM)(element) * real_in(arguments->factors[0]) * real_in(arguments->factors[1]);
    const real shift = JOIN(NORM_SHIFT_F, REAL_BITS), up = value * shift, down = value * (1 / shift);
    sums[SHIFTED_UP] += up * up;
    sums[UNSHIFTED] += value * value;
    sums[SHIFTED_DOWN] += down * down;
    return sizeof(STORED(TO)) == 2 ? NARROW(TO)(before_narrowing(value)) : NARROW(TO)(value);
}

/* The head aligns y, which may leave x unaligned. */
INLINE void load_packs(int64_t address, int64_t first, source_pack *packs) {
    if ((address & (sizeof(source_pack) - 1)) == 0) {
        UNROLL
        for (int k = 0; k < DEPTH; k++)
            packs[k] = GLOBAL_POINTER(const source_pack, address)[first + k * AMP_THREADS];
        return;
    }
    UNROLL
    for (int k = 0; k < DEPTH; k++) {
        UNROLL
        for (int i = 0; i < PACK; i++)
            packs[k].at[i] = GLOBAL_POINTER(const STORED(FROM), address)[(first + k * AMP_THREADS) * PACK + i];
    }
}

/* Sums of a tile's own keep the totals' rounding errors few. */
INLINE void transform_tile(const amp_arguments *arguments, int64_t first, real *totals) {
    GLOBAL target_pack *y = GLOBAL_POINTER(target_pack, arguments->y + arguments->head * sizeof(STORED(TO)));
    source_pack packs[DEPTH];
    load_packs(arguments->x + arguments->head * sizeof(STORED(FROM)), first, packs);
    real sums[SHIFTS] = {0, 0, 0};
    UNROLL
    for (int k = 0; k < DEPTH; k++) {
        target_pack results;
        UNROLL
        for (int i = 0; i < PACK; i++)
            results.at[i] = transformed(arguments, packs[k].at[i], sums);
        if (arguments->y)
            y[first + k * AMP_THREADS] = results;
    }
    UNROLL
    for (int shift = 0; shift < SHIFTS; shift++)
        totals[shift] += sums[shift];
}

/* Two rounds of this many terms sum a group. */
enum { TERMS = 16 };

INLINE real sum_of_terms(LOCAL const real *terms, int stride) {
    real sum = 0;
    for (int i = 0; i < TERMS; i++)
        sum += terms[i * stride];
    return sum;
}

KERNEL(AMP_THREADS) void transform(const amp_arguments arguments) {
    real totals[SHIFTS] = {0, 0, 0};
    KEEP_ROLLED
    for (int64_t tile = group_index(); tile < arguments.tiles; tile += arguments.groups)
        transform_tile(&arguments, first_pack(tile), totals);
    KEEP_ROLLED
    for (int64_t edge = first_edge(); edge < arguments.edges; edge += arguments.groups * AMP_THREADS) {
        const int64_t i = element_of_edge(&arguments, edge);
        const STORED(TO) result =
            transformed(&arguments, GLOBAL_POINTER(const STORED(FROM), arguments.x)[i], totals);
        if (arguments.y)
            GLOBAL_POINTER(STORED(TO), arguments.y)[i] = result;
    }
#if MEASURES
    LOCAL_ARRAY real sums[AMP_THREADS * SHIFTS];
    const int thread = thread_in_group();
    UNROLL
    for (int shift = 0; shift < SHIFTS; shift++)
        sums[thread * SHIFTS + shift] = totals[shift];
    group_barrier();
    if (thread < TERMS * SHIFTS)
        sums[thread] = sum_of_terms(sums + thread, TERMS * SHIFTS);
    group_barrier();
    if (thread < SHIFTS && arguments.findings)
        GLOBAL_POINTER(real, arguments.findings)
    [group_index() * SHIFTS + thread] = sum_of_terms(sums + thread, SHIFTS);
#endif
}
