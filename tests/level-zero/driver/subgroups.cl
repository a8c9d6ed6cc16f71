/* The subgroup and XMX builtins of the matrix kernels, for a runtime that has none. The driver links them to a
 * module, which itself stays as a GPU would get it. They follow cl_intel_subgroup_local_block_io and
 * cl_intel_subgroup_matrix_multiply_accumulate.
 *
 * Lanes meet at the group's barrier, so the whole group must reach each multiplication together. */
#define OVERLOADED __attribute__((overloadable))

enum { LARGEST_GROUP = 256, ROWS = 8, ROW_BYTES = 32 };

/* A lane's share of `a` has only this type at each size, so a module for the other size does not link. */
#if SUBGROUP_SIZE == 8
typedef int a_piece;
typedef int8 a_pieces;
#else
typedef short a_piece;
typedef short8 a_pieces;
#endif

uint OVERLOADED get_sub_group_id(void) { return get_local_id(0) / SUBGROUP_SIZE; }
uint OVERLOADED get_sub_group_local_id(void) { return get_local_id(0) % SUBGROUP_SIZE; }

#define DEFINE_BLOCK_READ(name, type) \
    type##8 OVERLOADED name(__local const type *block) { \
        type##8 values; \
        for (int i = 0; i < 8; i++) \
            values[i] = block[i * SUBGROUP_SIZE + get_sub_group_local_id()]; \
        return values; \
    }

DEFINE_BLOCK_READ(intel_sub_group_block_read8, uint)
DEFINE_BLOCK_READ(intel_sub_group_block_read_us8, ushort)

/* Only a kernel may define local memory. This one is never launched; it lends its array to its caller. */
__kernel __attribute__((always_inline)) void lend_local_memory(ulong borrower) {
    __local a_piece pieces[LARGEST_GROUP * ROWS];
    *(__local a_piece **)borrower = pieces;
}

/* The subgroup's whole `a`, row after row, with the pieces of each row in the order of their lanes. */
static __local const void *gather(a_pieces a) {
    __local a_piece *rows;
    lend_local_memory((ulong)&rows);
    rows += get_sub_group_id() * SUBGROUP_SIZE * ROWS;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int row = 0; row < ROWS; row++)
        rows[row * SUBGROUP_SIZE + get_sub_group_local_id()] = a[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    return rows;
}

static float from_f16(ushort bits) { return vload_half(0, (const half *)&bits); }
static float from_bf16(ushort bits) { return as_float((uint)bits << 16); }
static int from_i8(char value) { return value; }

/* `b` is the lane's own column. The sums stay out of line, which keeps PoCL's compilation short. */
#define DEFINE_MULTIPLY(name, element, sums, widen) \
    static __attribute__((noinline)) sums add_##name(__local const element *a, int8 b, sums totals) { \
        enum { DEPTH = ROW_BYTES / sizeof(element) }; \
        const union { \
            int8 words; \
            element elements[DEPTH]; \
        } column = {b}; \
        for (int row = 0; row < ROWS; row++) \
            for (int k = 0; k < DEPTH; k++) \
                totals[row] += widen(a[row * DEPTH + k]) * widen(column.elements[k]); \
        return totals; \
    } \
    sums OVERLOADED name(a_pieces a, int8 b, sums totals) { return add_##name(gather(a), b, totals); }

DEFINE_MULTIPLY(intel_sub_group_f16_f16_matrix_mad_k16, ushort, float8, from_f16)
DEFINE_MULTIPLY(intel_sub_group_bf16_bf16_matrix_mad_k16, ushort, float8, from_bf16)
DEFINE_MULTIPLY(intel_sub_group_i8_i8_matrix_mad_k32, char, int8, from_i8)
