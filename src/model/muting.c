#include "model/muting.h"

#include "core/error.h"

#include <stdlib.h>

enum { ALWAYS_ZERO = -1, KNOWN_PARAMETERS = 63 };

static int64_t bit_of(const instruction *leaf) {
    return leaf->op == OP_PARAMETER && leaf->index < KNOWN_PARAMETERS ? INT64_C(1) << leaf->index : 0;
}

static int64_t bit_of_complement(const instruction *one, const instruction *leaf) {
    return one->op == OP_CONSTANT && one->constant == 1 ? bit_of(leaf) : 0;
}

static int64_t zeroed_by(const instruction *code, int at, int value, const int64_t *earlier) {
    const instruction *current = &code[at], *first = &code[current->operands[0]],
                      *second = &code[current->operands[1]];
    const int64_t a = earlier[current->operands[0]], b = earlier[current->operands[1]];
    switch (current->op) {
    case OP_CONSTANT:
        return current->constant == 0 ? ALWAYS_ZERO : 0;
    case OP_PARAMETER:
        return value == 0 ? bit_of(current) : 0;
    case OP_MULTIPLY:
    case OP_CHAIN:
        return a | b;
    case OP_ADD:
        return a & b;
    case OP_SUBTRACT:
        return (a & b) | (value == 1 ? bit_of_complement(first, second) | bit_of_complement(second, first) : 0);
    case OP_WHERE:
        return b & earlier[current->operands[2]];
    case OP_DIVIDE:
        return a;
    default: {
        const bool keeps_zero = optgpu_opcode_info(current->op)->arity == 1 &&
                                optgpu_opcode_apply(current->op, (const double[MAX_OPERANDS]){0}) == 0;
        return keeps_zero ? a : 0;
    }
    }
}

optgpu_status optgpu_find_muting(const program *p, int64_t *muted_by) {
    int64_t *masks = calloc((size_t)p->count, sizeof *masks);
    if (!masks)
        return FAIL_NO_MEMORY("the formula's derivatives");
    for (int value = 0; value <= 1; value++) {
        for (int at = 0; at < p->count; at++)
            masks[at] = zeroed_by(p->code, at, value, masks);
        for (int j = 0; j < p->parameter_count; j++) {
            const int64_t mask = masks[p->row[j]] | masks[p->factors[j]];
            /* A derivative that is always zero says nothing of the parameter's effect. */
            muted_by[2 * j + value] = mask == ALWAYS_ZERO ? 0 : mask;
        }
    }
    free(masks);
    return OPTGPU_OK;
}
