/* The parts of reference.h that need the test runner, which the fuzzers do not have. */
#include "support/reference.h"

#include "random.h"
#include "support/harness.h"

optgpu_model *parse_or_abandon(const char *formula, const char *parameters) {
    optgpu_model *model = NULL;
    REQUIRE_OK(optgpu_model_parse(&model, formula, parameters));
    return model;
}

#define PICK(seed, options) (options)[random_bits(seed) % COUNT_OF(options)]

const char *random_formula(uint64_t *seed, int depth) {
    static const char *const leaves[] = {"a", "b", "c", "x", "x", "a", "0.7", "2", "pi"};
    static const char *const infixes[] = {"+", "-", "*", "*", "/", "^"};
    static const char *const relations[] = {"<", "<=", ">", ">=", "==", "!="};
    static const char *const exponents[] = {"2", "3", "-1", "-2", "0.5", "-0.5", "1.5", "5"};
    if (depth == 0)
        return PICK(seed, leaves);
    const char *u = random_formula(seed, depth - 1);
    const char *v = random_formula(seed, (int)(random_bits(seed) % (uint64_t)depth));
    const uint64_t kind = random_bits(seed) % 10;
    if (kind < 4)
        return test_format("(%s %s %s)", u, PICK(seed, infixes), v);
    if (kind == 4)
        return test_format("(-%s)^%s", u, PICK(seed, exponents));
    const opcode_info *function = NULL;
    while (!function || function->function_name[0] == '\0')
        function = optgpu_opcode_info((opcode)(random_bits(seed) % OP_COUNT));
    if (function->arity == 3)
        return test_format("where(x %s b, %s, %s)", PICK(seed, relations), u, v);
    return function->arity == 2 ? test_format("%s(%s, %s)", function->function_name, u, v)
                                : test_format("%s(%s)", function->function_name, u);
}
