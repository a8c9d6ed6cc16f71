/* A thread's part of a sweep, in blocks that stay in the cache from one vector loop to the next. */
#include "core/host_prelude.h"

#include "amp/cpu.h"
#include "amp/kernel/numbers.h"
#include "core/half.h"

#include <string.h>

enum { BLOCK = 512, LANES = 32 };

#define EACH(statement) \
    _Pragma("omp simd") for (int i = 0; i < count; i++) statement; \
    return

static void load(optgpu_type type, const void *x, int count, real *block) {
    switch (type) {
    case OPTGPU_F64:
        EACH(block[i] = (real)((const double *)x)[i]);
    case OPTGPU_F32:
        EACH(block[i] = (real)((const float *)x)[i]);
    case OPTGPU_F16:
        EACH(block[i] = (real)widen_f16(((const uint16_t *)x)[i]));
    default:
        EACH(block[i] = (real)widen_bf16(((const uint16_t *)x)[i]));
    }
}

static void store(optgpu_type type, void *y, int count, const real *block) {
    switch (type) {
    case OPTGPU_F64:
        EACH(((double *)y)[i] = (double)block[i]);
    case OPTGPU_F32:
        EACH(((float *)y)[i] = (float)block[i]);
    case OPTGPU_F16:
        EACH(((uint16_t *)y)[i] = narrow_f16(before_narrowing(block[i])));
    default:
        EACH(((uint16_t *)y)[i] = narrow_bf16(before_narrowing(block[i])));
    }
}

static void multiply(real *block, int count, real first, real second) {
    EACH(block[i] = block[i] * first * second);
}

static real sum_of_squares(const real *block, int count, real shift) {
    real sums[LANES] = {0}, total = 0;
    for (int first = 0; first < count; first += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            const real value = block[first + lane] * shift;
            sums[lane] += value * value;
        }
    }
    for (int lane = 0; lane < LANES; lane++)
        total += sums[lane];
    return total;
}

/* Only a sum near the ends of the range is formed again. */
static void measure(real *block, int count, amp_findings *found) {
    memset(block + count, 0, (size_t)(round_up(count, LANES) - count) * sizeof *block);
    const real up = REAL_BITS == 64 ? (real)NORM_SHIFT_F64 : (real)NORM_SHIFT_F32;
    real sum = sum_of_squares(block, count, 1);
    const real shift = !isfinite(sum) ? 1 / up : sum < 1 / up ? up : 1;
    if (shift != 1)
        sum = sum_of_squares(block, count, shift);
    if (isfinite(sum))
        found->squares += (long double)sum / ((long double)shift * (long double)shift);
    else
        found->overflow = true;
}

static bool has_overflow(const char *x, int64_t bytes, element_word exponents) {
    const int64_t word_bytes = sizeof(element_word), whole = bytes / word_bytes;
    element_word last = 0;
    memcpy(&last, x + whole * word_bytes, (size_t)(bytes % word_bytes));
    element_word raised = raise_exponents(last, exponents);
    for (int64_t i = 0; i < whole; i++) {
        element_word word;
        memcpy(&word, x + i * word_bytes, sizeof word);
        raised |= raise_exponents(word, exponents);
    }
    return has_carried(raised, exponents);
}

amp_findings VARIANT(optgpu_amp_sweep_part)(const amp_sweep *sweep, int64_t begin, int64_t end) {
    const sweep_array *x = &sweep->x, *y = &sweep->y;
    amp_findings found = {0};
    if (sweep->goal == FIND_OVERFLOW) {
        found.overflow = has_overflow(x->base + begin * type_bytes(x->type),
                                      (end - begin) * type_bytes(x->type), exponent_fields(x->type));
        return found;
    }
    double factors[2];
    split_factor(sweep, factors);
    const bool multiplies = sweep->factor != 1;
    _Alignas(64) real block[BLOCK];
    for (int64_t first = begin; first < end; first += BLOCK) {
        const int count = (int)smaller(BLOCK, end - first);
        load(x->type, x->base + first * type_bytes(x->type), count, block);
        if (multiplies)
            multiply(block, count, (real)factors[0], (real)factors[1]);
        if (y->base)
            store(y->type, element_at(y, first), count, block);
        if (sweep->goal == FIND_NORM)
            measure(block, count, &found);
    }
    return found;
}
