#include "core/vector_math.h"

#include "core/sizes.h"
#include "model/exponential.h"
#include "model/machine.h"

#include <stdlib.h>
#include <string.h>

OPERATIONS(DEFINE_OPERATION)

static real *storage_of(const machine *m, int position) {
    const program *code = m->code;
    if (position < code->hoisted_count)
        return m->storage + (ptrdiff_t)position * LANES;
    return m->storage + (ptrdiff_t)code->hoisted_count * LANES + (ptrdiff_t)code->code[position].slot * TILE;
}

bool machine_init(machine *m, const program *code, const model_table *tables) {
    const size_t rows = (size_t)code->hoisted_count + (size_t)code->slot_count * TILE_ROWS;
    const size_t view_bytes = (size_t)round_up(code->count * (int64_t)sizeof *m->views, VECTOR_BYTES);
    *m = (machine){code, tables, aligned_alloc(VECTOR_BYTES, rows * VECTOR_BYTES + view_bytes), NULL};
    if (!m->storage)
        return false;
    /* Each run writes views, so they must not share a cache line with another thread's memory. */
    m->views = memset(m->storage + rows * LANES, 0, view_bytes);
    for (int at = 0; at < code->count; at++) {
        const instruction *current = &code->code[at];
        if (current->op != OP_INPUT)
            m->views[at] = (tile_view){storage_of(m, at), at < code->hoisted_count ? 0 : LANES};
        if (current->op == OP_CONSTANT)
            for (int lane = 0; lane < LANES; lane++)
                storage_of(m, at)[lane] = (real)current->constant;
    }
    return true;
}

void machine_release(machine *m) { free(m->storage); }

#ifdef __FMA__
/* In one loop the chain of results would be too long for the processor to overlap one row with the next. The
 * argument has no gaps, since it is hoisted only if there is one row. */
static void exponentiate(tile_view a, real *out, const real *end) {
    _Alignas(VECTOR_BYTES) real shifted[TILE];
    const size_t count = (size_t)(end - out) / LANES * LANES;
    real least = LEAST_EXPONENT, greatest = GREATEST_EXPONENT;
    /* With constant limits GCC would compare and blend, and not take a minimum and a maximum. */
    __asm__("" : "+v"(least), "+v"(greatest));
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = exp_reduce(real_max(least, real_min(greatest, a.values[i])), &shifted[i]);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = exp_of_reduced(out[i]);
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        out[i] = exp_scale(out[i], shifted[i]);
}
#else
/* libmvec takes 15 times as long below LEAST_EXPONENT, and the tails of a narrow peak are full of them. */
static void exponentiate(tile_view a, real *out, const real *end) {
    for (; out < end; out += LANES, a.values += a.step) {
        real arguments[LANES], kept[LANES];
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            kept[lane] = a.values[lane] < LEAST_EXPONENT ? 0 : REAL(1.0);
            arguments[lane] = a.values[lane] < LEAST_EXPONENT ? 0 : a.values[lane];
        }
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++)
            out[lane] = kept[lane] * apply_EXP(arguments[lane], 0, 0);
    }
}
#endif

INLINE void execute(const machine *m, int position, int rows) {
    const instruction *current = &m->code->code[position];
    tile_view a = m->views[current->operands[0]];
    tile_view b = m->views[current->operands[1]];
    tile_view c = m->views[current->operands[2]];
    real *out = storage_of(m, position);
    const real *const end = out + (ptrdiff_t)rows * LANES;
    if (current->op == OP_EXP || current->op == OP_QUICK_EXP) {
        exponentiate(a, out, end);
        return;
    }

#define EXECUTE(id, name, arity, value) \
    case OP_##id: \
        for (; out < end; out += LANES, a.values += a.step, b.values += b.step, c.values += c.step) { \
            _Pragma("omp simd") for (int lane = 0; lane < LANES; lane++) out[lane] = \
                apply_##id(a.values[lane], b.values[lane], c.values[lane]); \
        } \
        break;

    switch (current->op) {
        OPERATIONS(EXECUTE)
    case OP_TABLE:
        for (const model_table table = m->tables[current->index]; out < end; out += LANES, a.values += a.step)
#pragma omp simd
            for (int lane = 0; lane < LANES; lane++)
                out[lane] = look_up(table, a.values[lane]);
        break;
    default:
        break;
    }
}

INLINE void combine_rows(opcode op, tile_view a, tile_view b, real *out, int rows) {
    /* A copy of a hoisted operand stays in registers. */
    real hoisted[LANES];
    if (a.step == 0)
        a.values = memcpy(hoisted, a.values, sizeof hoisted);
    else if (b.step == 0)
        b.values = memcpy(hoisted, b.values, sizeof hoisted);
#pragma GCC unroll 4
    for (ptrdiff_t row = 0; row < rows; row++) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const real x = a.values[row * a.step + lane], y = b.values[row * b.step + lane];
            out[row * LANES + lane] = op == OP_ADD        ? apply_ADD(x, y, 0)
                                      : op == OP_SUBTRACT ? apply_SUBTRACT(x, y, 0)
                                      : op == OP_SQUARE   ? apply_SQUARE(x, y, 0)
                                                          : apply_MULTIPLY(x, y, 0);
        }
    }
}

/* The commonest operations take less time than a loop's own counting, so theirs have constant steps. */
INLINE void combine(const machine *m, opcode op, int position, int rows) {
    const int32_t *operands = m->code->code[position].operands;
    const tile_view a = m->views[operands[0]], b = m->views[operands[op == OP_SQUARE ? 0 : 1]];
    real *out = storage_of(m, position);
    if (op == OP_SQUARE || (a.step != 0 && b.step != 0))
        combine_rows(op, (tile_view){a.values, LANES}, (tile_view){b.values, LANES}, out, rows);
    else if (a.step == 0)
        combine_rows(op, (tile_view){a.values, 0}, (tile_view){b.values, LANES}, out, rows);
    else
        combine_rows(op, (tile_view){a.values, LANES}, (tile_view){b.values, 0}, out, rows);
}

void machine_hoist(machine *m, const real *parameters) {
    for (int at = 0; at < m->code->hoisted_count; at++) {
        const instruction *current = &m->code->code[at];
        if (current->op == OP_PARAMETER)
            memcpy(storage_of(m, at), parameters + (ptrdiff_t)current->index * LANES, VECTOR_BYTES);
        else if (current->op != OP_CONSTANT)
            execute(m, at, 1);
    }
}

void machine_run(machine *m, const real *const *inputs, int rows) {
    for (int at = m->code->hoisted_count; at < m->code->count; at++) {
        const instruction *current = &m->code->code[at];
        if (current->op == OP_INPUT)
            m->views[at] = (tile_view){inputs[current->index], LANES};
        else if (current->op == OP_MULTIPLY)
            combine(m, OP_MULTIPLY, at, rows);
        else if (current->op == OP_ADD)
            combine(m, OP_ADD, at, rows);
        else if (current->op == OP_SUBTRACT)
            combine(m, OP_SUBTRACT, at, rows);
        else if (current->op == OP_SQUARE)
            combine(m, OP_SQUARE, at, rows);
        else
            execute(m, at, rows);
    }
}
