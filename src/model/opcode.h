/* What the compiler of formulas knows about each operation. */
#ifndef OPTGPU_MODEL_OPCODE_H
#define OPTGPU_MODEL_OPCODE_H

#include "model/operations.h"

#define OPCODE_ENUMERATOR(id, name, arity, value) OP_##id,
typedef enum { OP_CONSTANT, OP_PARAMETER, OP_INPUT, OP_TABLE, OPERATIONS(OPCODE_ENUMERATOR) OP_COUNT } opcode;

enum { MAX_OPERANDS = 3 };

typedef struct {
    const char *identifier;
    const char *function_name;
    int arity;
} opcode_info;

const opcode_info *optgpu_opcode_info(opcode op);

/* Applies one of the OPERATIONS, in fp64. */
double optgpu_opcode_apply(opcode op, const double operands[MAX_OPERANDS]);

#endif
