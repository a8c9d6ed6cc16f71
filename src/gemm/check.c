#include "gemm/check.h"

#include "core/addressable.h"
#include "core/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(...) FAIL(OPTGPU_INVALID_ARGUMENT, __VA_ARGS__)

optgpu_status optgpu_check_layout(optgpu_layout layout) {
    if (layout != OPTGPU_ROW_MAJOR && layout != OPTGPU_COL_MAJOR)
        return REFUSE("layout is %d, but must be OPTGPU_ROW_MAJOR or OPTGPU_COL_MAJOR", (int)layout);
    return OPTGPU_OK;
}

static const char *if_letter(unsigned value, const char *letters) {
    return value > 0 && value <= 'z' && strchr(letters, (int)value) ? ", not a letter" : "";
}

optgpu_status optgpu_check_triangle(optgpu_triangle uplo) {
    if (uplo != OPTGPU_UPPER && uplo != OPTGPU_LOWER)
        return REFUSE("uplo is %d, but must be OPTGPU_UPPER or OPTGPU_LOWER%s", (int)uplo,
                      if_letter(uplo, "ULul"));
    return OPTGPU_OK;
}

optgpu_status optgpu_check_transpose(const char *name, optgpu_transpose transpose) {
    if (transpose != OPTGPU_NO_TRANS && transpose != OPTGPU_TRANS && transpose != OPTGPU_CONJ_TRANS)
        return REFUSE("%s is %d, but must be OPTGPU_NO_TRANS or OPTGPU_TRANS%s", name, (int)transpose,
                      if_letter(transpose, "NTCntc"));
    return OPTGPU_OK;
}

optgpu_status optgpu_check_sizes(int64_t m, int64_t n, int64_t k) {
    REQUIRE_NOT_NEGATIVE(m);
    REQUIRE_NOT_NEGATIVE(n);
    REQUIRE_NOT_NEGATIVE(k);
    return OPTGPU_OK;
}

static optgpu_status check_types(optgpu_type input, optgpu_type output) {
    if (is_packed_type(input))
        return REFUSE("the input type is %s, which only optgpu_gemm_packed takes", type_name(input));
    if (!is_type(input) || input == OPTGPU_I32)
        return REFUSE("the input type is %d, but must be OPTGPU_F64, _F32, _TF32, _F16, _BF16 or _I8",
                      (int)input);
    const bool may_stay_narrow = type_bytes(input) == 2;
    if (output != sum_type(input) && !(may_stay_narrow && output == input))
        return REFUSE("the output type is %s, but for the input type %s it must be %s%s", type_name(output),
                      type_name(input), type_name(sum_type(input)), may_stay_narrow ? " or the same" : "");
    return OPTGPU_OK;
}

optgpu_status optgpu_start_gemm(product *p, optgpu_type input, optgpu_type output, optgpu_layout layout,
                                optgpu_transpose transa, optgpu_transpose transb) {
    TRY(check_types(input, output));
    TRY(optgpu_check_layout(layout));
    TRY(optgpu_check_transpose("transa", transa));
    TRY(optgpu_check_transpose("transb", transb));
    *p = (product){.input = input,
                   .output = output,
                   .count = 1,
                   .operands = {{.name = "a"}, {.name = "b"}, {.name = "c"}},
                   .transposes_a = transa != OPTGPU_NO_TRANS,
                   .transposes_b = transb != OPTGPU_NO_TRANS};
    return OPTGPU_OK;
}

static optgpu_status round_scalar(optgpu_type input, const char *name, double *value) {
    if (input == OPTGPU_I8 && !(*value >= INT32_MIN && *value <= INT32_MAX && *value == floor(*value)))
        return REFUSE("%s is %.17g, but must be an int32 value for integer inputs", name, *value);
    if (sum_type(input) == OPTGPU_F32)
        *value = (double)(float)*value;
    return OPTGPU_OK;
}

/* Items may be interleaved, as the blocks of rows of one matrix are. */
static bool items_overlap(const operand *output, matrix_shape shape, int64_t count) {
    const int64_t ld = shape.columns == 1 ? shape.rows : output->ld, stride = output->stride;
    if (stride >= shape.rows && (count - 1) * stride + shape.rows <= ld)
        return false;
    for (int64_t apart = 1; apart < count && apart * stride < (shape.columns - 1) * ld + shape.rows; apart++) {
        const int64_t column = apart * stride / ld, row = apart * stride % ld;
        if (row < shape.rows || (ld - row < shape.rows && column + 1 < shape.columns))
            return true;
    }
    return false;
}

optgpu_status optgpu_check_spacing(const operand *checked, matrix_shape shape) {
    if (!checked->is_vector && checked->ld < larger(shape.rows, 1))
        return REFUSE("ld%s is %" PRId64 ", but must be at least %" PRId64, checked->name, checked->ld,
                      larger(shape.rows, 1));
    if (checked->stride < 0)
        return REFUSE("stride_%s is %" PRId64 ", but must not be negative", checked->name, checked->stride);
    return OPTGPU_OK;
}

optgpu_status optgpu_check_memory(const operand *checked, matrix_shape shape, int64_t bytes, int64_t count,
                                  bool is_output) {
    const double elements = (double)(count - 1) * (double)checked->stride +
                            (double)(shape.columns - 1) * fabs((double)checked->ld) + (double)shape.rows;
    if (elements * (double)bytes > (double)MOST_BYTES)
        return REFUSE("%s is too large: its sizes and steps span %.3g bytes", checked->name,
                      elements * (double)bytes);
    if (!checked->base)
        return REFUSE("%s is NULL", checked->name);
    if ((uintptr_t)checked->base & (uintptr_t)(bytes - 1))
        return REFUSE("%s is not aligned to its elements of %" PRId64 " bytes", checked->name, bytes);
    if (is_output && count > 1 && items_overlap(checked, shape, count))
        return REFUSE("stride_%s is %" PRId64 ", at which the items of %s overlap", checked->name,
                      checked->stride, checked->name);
    return OPTGPU_OK;
}

static bool has_results(const product *p) {
    return p->count > 0 && ((p->m > 0 && p->n > 0) || p->operands[OPERAND_COST].name);
}

optgpu_status optgpu_check_product(product *p) {
    TRY(round_scalar(p->input, "alpha", &p->alpha));
    TRY(round_scalar(p->input, "beta", &p->beta));
    const bool reads_inputs = p->alpha != 0 && p->k > 0;
    for (int which = 0; which < OPERAND_COUNT; which++) {
        operand *checked = &p->operands[which];
        if (!checked->name)
            continue;
        const matrix_shape shape = optgpu_operand_shape(p, which);
        TRY(optgpu_check_spacing(checked, shape));
        if (has_results(p) && shape.rows > 0 && shape.columns > 0 && (reads_inputs || which >= OPERAND_C))
            TRY(optgpu_check_memory(checked, shape, element_bytes(p, which), p->count, which >= OPERAND_C));
        else
            checked->base = NULL;
        if (!reads_inputs && p->beta == 1)
            checked->base = NULL;
    }
    if (!reads_inputs) {
        p->k = 0;
        p->alpha = 0;
    }
    return OPTGPU_OK;
}

/* Of its first item. */
static footprint footprint_of(const product *p, int which) {
    /* Of a triangle's square, an input may lie in the rest. */
    const bool is_triangle = which == OPERAND_C && (p->part == PART_UPPER || p->part == PART_LOWER);
    const matrix_shape shape = is_triangle ? (matrix_shape){1, 1} : optgpu_operand_shape(p, which);
    const operand *array = &p->operands[which];
    const int64_t bytes = element_bytes(p, which), step = shape.columns > 1 ? llabs(array->ld) : shape.rows;
    return (footprint){integer_address(array->base), shape.rows * bytes, step * bytes, shape.columns};
}

static bool first_column_meets(footprint inner, footprint outer) {
    const int64_t offset = inner.start - outer.start;
    if (offset < 0 || offset >= (outer.columns - 1) * outer.step + outer.length)
        return false;
    const int64_t into_column = offset % outer.step;
    return into_column < outer.length || into_column + inner.length > outer.step;
}

bool optgpu_footprints_meet(footprint a, footprint b) {
    return first_column_meets(a, b) || first_column_meets(b, a);
}

optgpu_status optgpu_check_apart(const product *p) {
    for (int output = OPERAND_C; output < OPERAND_COUNT; output++) {
        for (int input = 0; p->operands[output].base && input < OPERAND_C; input++) {
            if (!p->operands[input].base)
                continue;
            if (optgpu_footprints_meet(footprint_of(p, output), footprint_of(p, input)))
                return REFUSE("%s overlaps %s", p->operands[output].name, p->operands[input].name);
        }
    }
    return OPTGPU_OK;
}
