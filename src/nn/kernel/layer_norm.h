/* Layer norm. In each round a thread has PACKS packs of PACK elements. With IS_HELD one round is the whole row,
 * which is then read only once.
 *
 * A float is too coarse for a mean that dwarfs the deviation, but the distances from it are exact, and their
 * own mean corrects it. That costs the variance no digits if the float is the nearest one, which summing from
 * the row's first element makes it. Distances are scaled by a power of two, so that no square overflows or
 * vanishes. */
#include "nn/kernel/team.h"

typedef PACK_OF(element, PACK) pack;

typedef struct {
    GLOBAL const pack *first;
    int64_t packs; /* from there to the row's end */
    pack held[PACKS];
} row_share;

#define FOR_ROUNDS(share) \
    KEEP_ROLLED \
    for (int64_t base = 0; IS_HELD ? base == 0 : base < (share).packs; base += PACKS * TEAM)
#define FOR_PACKS(share) \
    UNROLL_ON_GPU \
    for (int p = 0; p < PACKS; p++) \
        if (base + p * TEAM < (share).packs)

INLINE void load_round(row_share *share, int64_t base) {
    FOR_PACKS (*share)
        share->held[p] = share->first[base + p * TEAM];
}

INLINE float held_value(const row_share *share, int p, int i) { return WIDEN(ELEMENT)(share->held[p].at[i]); }

/* Brings a magnitude to between 1 and 4, or as near as a normal number can. */
INLINE float scale_for(float magnitude) {
    return float_of_bits((254U - min(bits_of_float(magnitude) >> 23, 253U)) << 23);
}

INLINE void load_or_fill(int64_t address, int64_t index, float absent, float *values) {
    pack loaded;
    if (address)
        loaded = PLAIN_POINTER(const pack, address)[index];
    UNROLL_ON_GPU
    for (int i = 0; i < PACK; i++)
        values[i] = address ? WIDEN(ELEMENT)(loaded.at[i]) : absent;
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void by_teams(const layer_norm_arguments args) {
    LOCAL_ARRAY float slots[4 * TEAM_SLOTS];
    const int64_t row = team_index();
    row_share x;
    x.first = PLAIN_POINTER(const pack, args.x + row * args.ldx * sizeof(element)) + team_member();
    x.packs = row < args.rows ? args.width / PACK - team_member() : 0;

    /* Halves differ without overflow. */
    const float half_origin = row < args.rows ? 0.5F * WIDEN(ELEMENT)(x.first[-team_member()].at[0]) : 0;
    float half_shift = 0, largest = args.root_of_epsilon;
    FOR_ROUNDS (x) {
        load_round(&x, base);
        float part = 0;
        FOR_PACKS (x) {
            UNROLL_ON_GPU
            for (int i = 0; i < PACK; i++) {
                part += (0.5F * held_value(&x, p, i) - half_origin) * args.per_element;
                largest = fmax(largest, fabs(held_value(&x, p, i)));
            }
        }
        half_shift += part;
    }
    largest = team_largest(largest, slots);
    const float scale = scale_for(largest);
    const float centre = (half_origin + team_sum(half_shift, slots + TEAM_SLOTS)) * scale * 2;

    float distances = 0, squares = 0;
    FOR_ROUNDS (x) {
        if (!IS_HELD)
            load_round(&x, base);
        float part = 0, part_of_squares = 0;
        FOR_PACKS (x) {
            UNROLL_ON_GPU
            for (int i = 0; i < PACK; i++) {
                const float distance = held_value(&x, p, i) * scale - centre;
                part += distance;
                part_of_squares += distance * distance;
            }
        }
        distances += part;
        squares += part_of_squares;
    }
    const float correction = team_sum(distances, slots + 2 * TEAM_SLOTS) / (float)args.width;
    const float variance =
        team_sum(squares, slots + 3 * TEAM_SLOTS) / (float)args.width - correction * correction;
    const float softening = args.root_of_epsilon * scale;
    const float softened = variance + softening * softening, factor = softened <= 0 ? 0 : 1 / sqrt(softened);

    GLOBAL pack *y = PLAIN_POINTER(pack, args.y + row * args.ldy * sizeof(element));
    FOR_ROUNDS (x) {
        if (!IS_HELD)
            load_round(&x, base);
        FOR_PACKS (x) {
            const int64_t index = base + p * TEAM + team_member();
            float weights[PACK], biases[PACK];
            load_or_fill(args.weight, index, 1, weights);
            load_or_fill(args.bias, index, 0, biases);
            pack results;
            UNROLL_ON_GPU
            for (int i = 0; i < PACK; i++) {
                const float normal = (held_value(&x, p, i) * scale - centre - correction) * factor;
                results.at[i] = NARROW(ELEMENT)(normal * weights[i] + biases[i]);
            }
            y[index] = results;
        }
    }
}
