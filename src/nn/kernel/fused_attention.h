/* Attention of a 16-bit ELEMENT on CUDA's tensor cores, with the scores in registers. Each warp has TILES x 16
 * queries and meets the keys KEYS at a time; a block of V arrives while the scores are computed, and the next
 * of K while they are used. HEAD is the head size rounded up to 16. Rows are aligned, and the scale is
 * positive. */
#include "gemm/composed/kernel/fragments.h"

#include "nn/kernel/arguments.h"

enum {
    ELEMENT_BYTES = 2,
    WARP_QUERIES = 16 * TILES,
    QUERIES = THREADS / SUBGROUP_SIZE * WARP_QUERIES,
    PITCH = HEAD * ELEMENT_BYTES + CHUNK_BYTES,
    ROW_THREADS = HEAD <= 32   ? 4
                  : HEAD <= 64 ? 8
                               : 16
};

#define TAG QUOTED(ELEMENT)
#define LOG2_E 1.442695041f

/* A thread has two queries of each tile, eight apart, and a quad shares them. */
typedef struct {
    unsigned q[TILES][HEAD / 16][4];
    float sums[TILES][HEAD / 8][4];
    float largest[TILES][2], totals[TILES][2];
} queries_state;

typedef float block_scores[TILES][KEYS / 8][4];

INLINE void multiply_add(float *sums, const unsigned *a, const unsigned *b) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32." TAG "." TAG
        ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

INLINE unsigned narrow_pair(float first, float second) {
    unsigned word;
    asm("cvt.rn." TAG "x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
    return word;
}

/* Rows and columns past the ends become zeros. */
INLINE void fetch_block(const attention_arguments *args, int64_t matrix, int first_key, int end,
                        unsigned tile) {
    const int chunk = thread_in_group() % ROW_THREADS, row = thread_in_group() / ROW_THREADS;
    const int64_t step = args->position_step * ELEMENT_BYTES;
    const int64_t from = matrix + (first_key + row) * step + chunk * CHUNK_BYTES;
    const int rows = chunk * CHUNK_BYTES < (int)args->head_size * ELEMENT_BYTES ? end - first_key - row : 0;
    if (HEAD * ELEMENT_BYTES < ROW_THREADS * CHUNK_BYTES && chunk * CHUNK_BYTES >= HEAD * ELEMENT_BYTES)
        return;
    UNROLL
    for (int further = 0; further < KEYS; further += THREADS / ROW_THREADS)
        start_copy(tile + (row + further) * PITCH + chunk * CHUNK_BYTES, from + further * step,
                   further < rows ? CHUNK_BYTES : 0);
}

/* The pair of elements that a thread has in a block of 8 columns, for its query `half` of a tile. */
INLINE unsigned *own_pair(const attention_arguments *args, int64_t matrix, int first_query, int tile, int half,
                          int block) {
    const int query = first_query + 16 * tile + 8 * half + quad();
    const int64_t offset = query * args->position_step + 8 * block + 2 * lane_in_quad();
    return query < args->queries && 8 * block < args->head_size
               ? PLAIN_POINTER(unsigned, matrix + offset * ELEMENT_BYTES)
               : nullptr;
}

INLINE void score(const queries_state *state, unsigned k_tile, block_scores scores) {
    const unsigned own = k_tile + (lane() % 8 + lane() / 16 * 8) * PITCH + lane() / 8 % 2 * CHUNK_BYTES;
    UNROLL
    for (int at = 0; at < HEAD / 16 * (KEYS / 16); at++) {
        const int step = at / (KEYS / 16), pair = at % (KEYS / 16);
        unsigned k[4];
        load_blocks(k, own + 16 * pair * PITCH + 16 * step * ELEMENT_BYTES);
        UNROLL
        for (int t = 0; t < TILES; t++) {
            multiply_add(scores[t][2 * pair], state->q[t][step], k);
            multiply_add(scores[t][2 * pair + 1], state->q[t][step], k + 2);
        }
    }
}

/* Both limits are keys of the block: the last there is, and the last that the warp's first query sees. */
INLINE void hide_unseen(int last_key, int last_seen, block_scores scores) {
    UNROLL
    for (int at = 0; at < TILES * KEYS / 2; at++) {
        const int t = at / (KEYS / 2), block = at / 4 % (KEYS / 8), entry = at % 4;
        const int last = min(last_key, last_seen + 16 * t + entry / 2 * 8 + quad()) - 2 * lane_in_quad();
        if (8 * block + entry % 2 > last)
            scores[t][block][entry] = -INFINITY;
    }
}

/* Subtracting before scaling keeps every exponent at or below 0, however large the scores are. */
INLINE void weigh(queries_state *state, float scale, block_scores scores) {
    UNROLL
    for (int at = 0; at < 2 * TILES; at++) {
        const int t = at / 2, half = at % 2;
        float largest = state->largest[t][half], total = 0;
        UNROLL
        for (int i = 0; i < KEYS / 4; i++)
            largest = fmax(largest, scores[t][i / 2][2 * half + i % 2]);
        largest = fmax(largest, subgroup_read_xor(largest, 1));
        largest = fmax(largest, subgroup_read_xor(largest, 2));
        UNROLL
        for (int i = 0; i < KEYS / 4; i++) {
            float *entry = &scores[t][i / 2][2 * half + i % 2];
            total += *entry = quick_exp2((*entry - largest) * scale);
        }
        const float fading = quick_exp2((state->largest[t][half] - largest) * scale);
        UNROLL
        for (int i = 0; i < HEAD / 4; i++)
            state->sums[t][i / 2][2 * half + i % 2] *= fading;
        state->totals[t][half] = state->totals[t][half] * fading + total;
        state->largest[t][half] = largest;
    }
}

INLINE void add_values(queries_state *state, unsigned v_tile, const block_scores weights) {
    const unsigned own = v_tile + lane() % 16 * PITCH + lane() / 16 * CHUNK_BYTES;
    UNROLL
    for (int step = 0; step < KEYS / 16; step++) {
        unsigned narrowed[TILES][4];
        UNROLL
        for (int at = 0; at < 4 * TILES; at++) {
            const float *pair = &weights[at / 4][2 * step + at % 4 / 2][at % 2 * 2];
            narrowed[at / 4][at % 4] = narrow_pair(pair[0], pair[1]);
        }
        UNROLL
        for (int pair = 0; pair < HEAD / 16; pair++) {
            unsigned v[4];
            load_transposed_blocks(v, own + 16 * step * PITCH + 16 * pair * ELEMENT_BYTES);
            UNROLL
            for (int t = 0; t < TILES; t++) {
                multiply_add(state->sums[t][2 * pair], narrowed[t], v);
                multiply_add(state->sums[t][2 * pair + 1], narrowed[t], v + 2);
            }
        }
    }
}

INLINE void start_queries(const attention_arguments *args, int64_t q, int first_query, queries_state *state) {
    UNROLL
    for (int at = 0; at < 2 * TILES; at++) {
        state->largest[at / 2][at % 2] = -REAL_MAX;
        UNROLL
        for (int block = 0; block < HEAD / 8; block++) {
            const unsigned *pair = own_pair(args, q, first_query, at / 2, at % 2, block);
            state->q[at / 2][block / 2][block % 2 * 2 + at % 2] = pair ? __ldg(pair) : 0;
        }
    }
}

INLINE void store_results(const attention_arguments *args, int64_t out, int first_query,
                          const queries_state *state) {
    UNROLL
    for (int at = 0; at < 2 * TILES; at++) {
        float total = state->totals[at / 2][at % 2];
        total += subgroup_read_xor(total, 1);
        const float factor = 1 / (total + subgroup_read_xor(total, 2));
        UNROLL
        for (int block = 0; block < HEAD / 8; block++) {
            const float *sums = &state->sums[at / 2][block][at % 2 * 2];
            unsigned *pair = own_pair(args, out, first_query, at / 2, at % 2, block);
            if (pair)
                *pair = narrow_pair(sums[0] * factor, sums[1] * factor);
        }
    }
}

/* A head's last queries go first, since under a mask they take the longest. */
KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void attend(const attention_arguments args) {
    LOCAL_ARRAY char tiles[2 * KEYS * PITCH];
    const unsigned k_tile = local_address(tiles), v_tile = k_tile + KEYS * PITCH;
    const unsigned blocks = (unsigned)DIVIDE_UP(args.queries, QUERIES), item = (unsigned)group_index() / blocks;
    const unsigned entry = item / (unsigned)args.heads, head = item % (unsigned)args.heads;
    const int64_t q_offset = (entry * args.q_batch_step + head * args.head_size) * ELEMENT_BYTES;
    const int64_t k_offset = (entry * args.k_batch_step + head * args.head_size) * ELEMENT_BYTES;
    const int group_query = (int)(blocks - 1 - (unsigned)group_index() % blocks) * QUERIES;
    const int first_query = group_query + warp() * WARP_QUERIES;
    const int end = (int)least(args.keys, group_query + QUERIES + args.reach);
    const int last_seen = (int)least(end, first_query + args.reach);

    queries_state state = {};
    fetch_block(&args, args.k + k_offset, 0, end, k_tile);
    start_queries(&args, args.q + q_offset, first_query, &state);
    KEEP_ROLLED
    for (int key = 0; key < end; key += KEYS) {
        block_scores scores = {};
        finish_copies();
        fetch_block(&args, args.v + k_offset, key, end, v_tile);
        score(&state, k_tile, scores);
        finish_copies();
        if (key + KEYS < end)
            fetch_block(&args, args.k + k_offset, key + KEYS, end, k_tile);
        if (key + KEYS > min(end, last_seen + 1))
            hide_unseen(end - 1 - key, last_seen - key, scores);
        weigh(&state, args.scale * LOG2_E, scores);
        add_values(&state, v_tile, scores);
    }
    store_results(&args, args.out + q_offset, first_query, &state);
}
