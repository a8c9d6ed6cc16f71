/* Operands of one column-major matrix each, which last until release_arrays. */
#ifndef TESTS_SINGLE_H
#define TESTS_SINGLE_H

#include "random.h"
#include "support/operand.h"

static inline operand *single_operand(optgpu_type type, matrix item, spacing spaced, bool is_output,
                                      uint64_t *seed) {
    operand *x = TEST_ARRAY(operand, 1);
    *x = (operand){.type = type, .is_output = is_output, .count = 1, .items = TEST_ARRAY(matrix, 1)};
    x->items[0] = item;
    operand_create(x, spaced, seed);
    return x;
}

/* What the type made of its values, one column after another. */
static inline double *original_values(const operand *x) {
    double *values = host_array(x->items[0].rows * x->items[0].columns * (int64_t)sizeof(double));
    operand_gather(x, 0, false, values);
    return values;
}

/* The same after a call, which must have written nothing else. */
static inline double *written_values(operand *x) {
    const matrix item = x->items[0];
    double *values = host_array(item.rows * item.columns * (int64_t)sizeof(double));
    operand_fetch(x);
    for (int64_t i = 0; i < item.rows * item.columns; i++)
        values[i] = operand_take(x, 0, i % item.rows, i / item.rows);
    CHECK(operand_is_unchanged(x));
    return values;
}

static inline int64_t draw(uint64_t *seed, int64_t least, int64_t most) {
    return least + (int64_t)(random_bits(seed) % (uint64_t)(most - least + 1));
}

/* Half a unit in the last place of 1. Tensor cores may cut tf32 short instead of rounding it. */
static inline double rounding_of(optgpu_type type) {
    return type == OPTGPU_BF16   ? 0x1p-8
           : type == OPTGPU_F16  ? 0x1p-11
           : type == OPTGPU_TF32 ? 0x1p-10
                                 : 0x1p-24;
}

/* Finds the value that is furthest from what is wanted, as a share of what is allowed. A NaN is furthest. */
typedef struct {
    double share, got, wanted;
    int64_t index;
} worst_error;

static inline void note_error(worst_error *worst, int64_t index, double got, double wanted, double allowed) {
    const double share = got == wanted ? 0 : isnan(got) ? (double)INFINITY : fabs(got - wanted) / allowed;
    if (!(share <= worst->share))
        *worst = (worst_error){share, got, wanted, index};
}

#define CHECK_WORST(worst, ...) \
    CHECK_THAT((worst).share <= 1, "%s: element %ld is %.9g and not %.9g, %.3g times the allowed error", \
               test_format(__VA_ARGS__), (worst).index, (worst).got, (worst).wanted, (worst).share)

#endif
