#include "model/opcode.h"

#define REAL_BITS 64
#include "core/host_prelude.h"

OPERATIONS(DEFINE_OPERATION)

const opcode_info *optgpu_opcode_info(opcode op) {
#define INFO(id, name, arity, value) {#id, name, arity},
    static const opcode_info table[OP_COUNT] = {
        {"CONSTANT", "", 0},
        {"PARAMETER", "", 0},
        {"INPUT", "", 0},
        {"TABLE", "", 1},
        OPERATIONS(INFO)
    };
    return &table[op];
}

double optgpu_opcode_apply(opcode op, const double operands[MAX_OPERANDS]) {
#define APPLY(id, name, arity, value) \
    case OP_##id: \
        return apply_##id(operands[0], operands[1], operands[2]);
    switch (op) {
        OPERATIONS(APPLY)
    default:
        return (double)NAN;
    }
}
