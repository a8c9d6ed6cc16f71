/* The product of a compressed A on CUDA's sparse tensor cores. B has aligned columns that run along k.
 *
 * A group's warps lie one below another, and each has ROW_TILES x COLUMN_TILES blocks of 16 x 8 sums. While a
 * stage of DEPTH_TILES tiles is multiplied, the next one arrives: A straight in registers, and B in local
 * memory. */
#include "gemm/kernel/head.h"

#include "gemm/composed/kernel/fragments.h"
#include "gemm/sparse/kernel/layout.h"

/* An instruction takes one fragment of A, and 64 bytes of each column of B. */
enum {
    ELEMENT_BYTES = sizeof(input_element),
    STEPS = DEPTH_TILES * ELEMENT_BYTES,
    STEP_BYTES = 64,
    WARPS = THREADS / SUBGROUP_SIZE,
    COLUMNS = COLUMN_TILES * 8,
    COLUMN_CHUNKS = STEPS * STEP_BYTES / CHUNK_BYTES,
    PITCH = STEPS * STEP_BYTES + CHUNK_BYTES,
    STAGE_BYTES = COLUMNS * PITCH
};

/* Columns 0 and 1 of each group. The instruction needs valid places even for zeros. */
#define ANY_PLACES 0x44444444U

typedef struct {
    uint4 values[ROW_TILES][STEPS];
    unsigned places[ROW_TILES][DEPTH_TILES];
} stage_of_a;

#if __CUDACC_VER_MAJOR__ > 12 || __CUDACC_VER_MINOR__ >= 5
#define SPARSE_MMA "mma.sp::ordered_metadata.sync.aligned"
#else
#define SPARSE_MMA "mma.sp.sync.aligned"
#endif

#define MULTIPLY_SPARSE(shape_and_types, kind, selector) \
    asm(SPARSE_MMA shape_and_types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9, %10, %11}, " \
                                   "{%0, %1, %2, %3}, %12, " #selector ";" \
        : kind(sums[0]), kind(sums[1]), kind(sums[2]), kind(sums[3]) \
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), "r"(places))

/* For 16-bit types a word of places serves two steps, and the selector says which lanes have this one's. */
INLINE void multiply_sparse(sum *sums, uint4 a, const unsigned *b, unsigned places, int step) {
#if IS_INTEGER
    MULTIPLY_SPARSE(".m16n8k64.row.col.s32.s8.s8.s32", "+r", 0);
#else
    if (step % 2 == 0)
        MULTIPLY_SPARSE(".m16n8k32.row.col.f32." QUOTED(INPUT) "." QUOTED(INPUT) ".f32", "+f", 0);
    else
        MULTIPLY_SPARSE(".m16n8k32.row.col.f32." QUOTED(INPUT) "." QUOTED(INPUT) ".f32", "+f", 1);
#endif
}

/* Rows past the end repeat the last tile, and are not stored. */
INLINE void fetch_a(const sparse_layout *a, int first_row_tile, int depth_tile, stage_of_a *stage) {
    UNROLL
    for (int i = 0; i < ROW_TILES; i++) {
        const int64_t tile = min(first_row_tile + i, (int)a->row_tiles - 1) * a->depth_tiles + depth_tile;
        const uint4 *values =
            PLAIN_POINTER(const uint4, a->values) + tile * ELEMENT_BYTES * SUBGROUP_SIZE + lane();
        const unsigned *places = PLAIN_POINTER(const unsigned, a->places) + tile * SUBGROUP_SIZE + lane();
        UNROLL
        for (int step = 0; step < STEPS; step++) {
            const int deeper = step / ELEMENT_BYTES;
            const bool exists = deeper == 0 || depth_tile + deeper < (int)a->depth_tiles;
            stage->values[i][step] = exists ? __ldg(values + step * SUBGROUP_SIZE) : make_uint4(0, 0, 0, 0);
            if (step % ELEMENT_BYTES == 0)
                stage->places[i][deeper] = exists ? __ldg(places + deeper * SUBGROUP_SIZE) : ANY_PLACES;
        }
    }
}

INLINE void fetch_b(const product_arguments *args, int64_t first_column, int depth_tile, unsigned stage) {
    const int chunk = thread_in_group() % COLUMN_CHUNKS, column = thread_in_group() / COLUMN_CHUNKS;
    const int64_t byte = (int64_t)depth_tile * (TILE_DEPTH * ELEMENT_BYTES) + chunk * CHUNK_BYTES;
    const int bytes = (int)max(least(args->k * ELEMENT_BYTES - byte, CHUNK_BYTES), 0LL);
    const int64_t step = args->b.column_step * ELEMENT_BYTES;
    const int64_t from = args->b.address + (first_column + column) * step + byte;
    const int columns = (int)least(COLUMNS, args->n - first_column);
    UNROLL
    for (int further = 0; further < COLUMNS; further += THREADS / COLUMN_CHUNKS)
        start_copy(stage + (column + further) * PITCH + chunk * CHUNK_BYTES, from + further * step,
                   column + further < columns ? bytes : 0);
}

INLINE void multiply_stage(const stage_of_a *a, unsigned stage_of_b, sum (*sums)[COLUMN_TILES][4]) {
    UNROLL
    for (int step = 0; step < STEPS; step++) {
        UNROLL
        for (int j = 0; j < COLUMN_TILES; j++) {
            unsigned b[4];
            load_blocks(b, stage_of_b + (8 * j + lane() % 8) * PITCH + step * STEP_BYTES +
                               lane() / 8 * CHUNK_BYTES);
            UNROLL
            for (int i = 0; i < ROW_TILES; i++)
                multiply_sparse(sums[i][j], a->values[i][step], b, a->places[i][step / ELEMENT_BYTES], step);
        }
    }
}

INLINE void store_sums(const product_arguments *args, int64_t first_row, int64_t first_column,
                       const sum (*sums)[COLUMN_TILES][4]) {
    UNROLL
    for (int at = 0; at < ROW_TILES * COLUMN_TILES * 4; at++) {
        const int i = at / (COLUMN_TILES * 4), j = at / 4 % COLUMN_TILES, entry = at % 4;
        const int64_t row = first_row + TILE_ROWS * i + quad() + entry / 2 * 8;
        const int64_t column = first_column + 8 * j + 2 * lane_in_quad() + entry % 2;
        if (row < args->m && column < args->n)
            store_blend(args->alpha.value, sums[i][j][entry], args->beta.value,
                        PLAIN_POINTER(output_element, args->c.address) + row * args->c.row_step +
                            column * args->c.column_step);
    }
}

KERNEL_FOR_GROUPS(THREADS, RESIDENT_GROUPS) void multiply(const product_arguments args) {
    LOCAL_ARRAY char stages[2 * STAGE_BYTES];
    const sparse_layout a = lay_out_sparse(args.a.address, args.m, args.k, ELEMENT_BYTES);
    const unsigned down = (unsigned)DIVIDE_UP(a.row_tiles, WARPS * ROW_TILES), group = (unsigned)group_index();
    const int row_tile = (int)(group % down * WARPS + warp()) * ROW_TILES;
    const int64_t first_column = (int64_t)(group / down) * COLUMNS;
    const int depth_tiles = (int)a.depth_tiles;
    sum sums[ROW_TILES][COLUMN_TILES][4] = {};
    stage_of_a fetched[2];
    fetch_b(&args, first_column, 0, local_address(stages));
    fetch_a(&a, row_tile, 0, &fetched[0]);
    KEEP_ROLLED
    for (int first = 0; first < depth_tiles; first += 2 * DEPTH_TILES) {
        UNROLL
        for (int turn = 0; turn < 2; turn++) {
            const int next = first + (turn + 1) * DEPTH_TILES;
            finish_copies();
            if (next < depth_tiles) {
                fetch_b(&args, first_column, next, local_address(stages) + (1 - turn) * STAGE_BYTES);
                fetch_a(&a, row_tile, next, &fetched[1 - turn]);
            }
            if (next - DEPTH_TILES < depth_tiles)
                multiply_stage(&fetched[turn], local_address(stages) + turn * STAGE_BYTES, sums);
        }
    }
    store_sums(&args, (int64_t)row_tile * TILE_ROWS, first_column, sums);
}
