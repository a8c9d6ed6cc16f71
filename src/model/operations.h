/* The meaning of every operation, for constant folding, the CPU's vector program and kernels alike. */
#ifndef OPTGPU_MODEL_OPERATIONS_H
#define OPTGPU_MODEL_OPERATIONS_H

/* X(identifier, name in formulas or "", operand count, value from the operands a, b and c).
 * CHAIN is the product of the chain rule, in which zero times anything is zero.
 * MIN and MAX pass NaN on, so that an undefined model is not hidden. */
// clang-format off
#define OPERATIONS(X) \
    X(ADD,              "",      2, a + b) \
    X(SUBTRACT,         "",      2, a - b) \
    X(MULTIPLY,         "",      2, a * b) \
    X(DIVIDE,           "",      2, a / b) \
    X(NEGATE,           "",      1, -a) \
    X(SQUARE,           "",      1, a * a) \
    X(CHAIN,            "",      2, ((a == 0) | (b == 0)) ? 0 : a * b) \
    X(QUICK_RECIPROCAL, "",      1, quick_reciprocal(a)) \
    X(QUICK_EXP,        "",      1, quick_exp(a)) \
    X(LESS,             "",      2, a < b ? REAL(1.0) : 0) \
    X(LESS_EQUAL,       "",      2, a <= b ? REAL(1.0) : 0) \
    X(EQUAL,            "",      2, a == b ? REAL(1.0) : 0) \
    X(NOT_EQUAL,        "",      2, a != b ? REAL(1.0) : 0) \
    X(WHERE,            "where", 3, a != 0 ? b : c) \
    X(MIN,              "min",   2, ((a < b) | (a != a)) ? a : b) \
    X(MAX,              "max",   2, ((a > b) | (a != a)) ? a : b) \
    X(ABS,              "abs",   1, fabs(a)) \
    X(FLOOR,            "floor", 1, floor(a)) \
    X(SQRT,             "sqrt",  1, sqrt(a)) \
    X(POW,              "pow",   2, pow(a, b)) \
    X(EXP,              "exp",   1, exp(a)) \
    X(EXPM1,            "expm1", 1, expm1(a)) \
    X(LOG,              "log",   1, log(a)) \
    X(LOG10,            "log10", 1, log10(a)) \
    X(LOG1P,            "log1p", 1, log1p(a)) \
    X(SIN,              "sin",   1, sin(a)) \
    X(COS,              "cos",   1, cos(a)) \
    X(TAN,              "tan",   1, tan(a)) \
    X(ASIN,             "asin",  1, asin(a)) \
    X(ACOS,             "acos",  1, acos(a)) \
    X(ATAN,             "atan",  1, atan(a)) \
    X(ATAN2,            "atan2", 2, atan2(a, b)) \
    X(SINH,             "sinh",  1, sinh(a)) \
    X(COSH,             "cosh",  1, cosh(a)) \
    X(TANH,             "tanh",  1, tanh(a)) \
    X(ERF,              "erf",   1, erf(a)) \
    X(ERFC,             "erfc",  1, erfc(a))
// clang-format on

/* OPERATIONS(DEFINE_OPERATION) gives a function apply_ADD and so on, in the includer's precision. */
#define DEFINE_OPERATION(id, name, arity, value) \
    INLINE real apply_##id(real a, real b, real c) { \
        (void)b; \
        (void)c; \
        return value; \
    }

#endif
