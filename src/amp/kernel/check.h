/* Looks for infinities and NaNs in the bits of any type. Each group leaves an int: whether it found one. */
#include "amp/kernel/walk.h"

typedef PACK_OF(element_word, 2) word_pack;

KERNEL(AMP_THREADS) void check(const amp_arguments arguments) {
    LOCAL_ARRAY int flag[1];
    const int64_t bytes = arguments.element_bytes;
    const element_word exponents = arguments.exponents;
    GLOBAL const word_pack *packs = GLOBAL_POINTER(const word_pack, arguments.x + arguments.head * bytes);
    element_word raised = 0;
    KEEP_ROLLED
    for (int64_t tile = group_index(); tile < arguments.tiles; tile += arguments.groups) {
        UNROLL
        for (int k = 0; k < DEPTH; k++) {
            const word_pack pack = packs[first_pack(tile) + k * AMP_THREADS];
            raised |= raise_exponents(pack.at[0], exponents) | raise_exponents(pack.at[1], exponents);
        }
    }
    /* Every type has its exponent in its last two bytes. */
    KEEP_ROLLED
    for (int64_t edge = first_edge(); edge < arguments.edges; edge += arguments.groups * AMP_THREADS) {
        const int64_t end = arguments.x + (element_of_edge(&arguments, edge) + 1) * bytes;
        raised |= raise_exponents((element_word)GLOBAL_POINTER(const unsigned short, end)[-1] << 48, exponents);
    }
    const bool is_clean = group_all(!has_carried(raised, exponents), flag);
    if (thread_in_group() == 0)
        GLOBAL_POINTER(int, arguments.findings)[group_index()] = !is_clean;
}
